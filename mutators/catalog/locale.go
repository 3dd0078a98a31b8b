package catalog

var languages = []Stock{
	{"0x419", "Russian"}, {"0x407", "German"}, {"0x409", "US English"}, {"0x416", "Brazilian Portuguese"},
	{"0x804", "Chinese"}, {"0x411", "Japanese"}, {"0x412", "Korean"}, {"0x410", "Italian"},
	{"0x40c", "French"}, {"0xc0a", "Spanish"}, {"0x422", "Ukrainian"}, {"0x429", "Persian"},
}

var _ = section(Section{
	Name: "locale",
	Families: []Family{
		{
			Name: "keyboard", Shape: Number, Noun: "the keyboard", Min: 0x401, Max: 0xffff,
			Stock: languages, Advice: "make that the default keyboard layout",
		},
		{
			Name: "language", Shape: Number, Noun: "the language", Min: 0x401, Max: 0xffff,
			Stock: languages, Advice: "make that the guest's display language and regional format",
		},
	},
	Groups: []Group{
		{DLLs: "user32", Names: "GetKeyboardLayout/1", Family: "keyboard", Handler: "keyboard_layout", Flags: Direct},
		{DLLs: "user32", Names: "GetKeyboardLayoutList/2", Family: "keyboard", Handler: "keyboard_list", Flags: Direct},
		{DLLs: "user32", Names: "GetKeyboardLayoutName*/1", Family: "keyboard", Handler: "keyboard_name", Flags: Direct},
		{
			DLLs: kernel, Family: "language", Handler: "language_returned", Flags: Direct,
			Names: "GetUserDefaultLangID/0 GetSystemDefaultLangID/0 GetUserDefaultLCID/0 GetSystemDefaultLCID/0 " +
				"GetUserDefaultUILanguage/0 GetSystemDefaultUILanguage/0 GetThreadUILanguage/0 GetThreadLocale/0",
		},
		{
			DLLs: ntdll, Family: "language", Handler: "language_stored", Flags: Direct,
			Names: "NtQueryDefaultLocale/2 NtQueryDefaultUILanguage/1 NtQueryInstallUILanguage/1",
		},
		{DLLs: kernel, Names: "GetUserDefaultLocaleName/2 GetSystemDefaultLocaleName/2", Family: "language", Handler: "language_name", Flags: Direct},
		{
			DLLs: kernel, Family: "language", Handler: "language_list", Flags: Direct,
			Names: "GetUserPreferredUILanguages/4 GetSystemPreferredUILanguages/4 GetThreadPreferredUILanguages/4",
		},
		{DLLs: kernel, Names: "GetLocaleInfo*/4", Family: "language", Handler: "language_detail", Flags: Direct},
		{DLLs: kernel, Names: "GetLocaleInfoEx/4", Family: "language", Handler: "language_detail_ex", Flags: Direct},
		{DLLs: kernel, Names: "GetUserGeoID/1", Family: "language", Handler: "language_country", Flags: Direct},
		{DLLs: kernel, Names: "GetACP/0", Family: "language", Handler: "language_ansi_page", Flags: Direct},
		{DLLs: kernel, Names: "GetOEMCP/0", Family: "language", Handler: "language_oem_page", Flags: Direct},
	},
})
