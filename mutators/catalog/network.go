package catalog

const (
	winsock = "ws2_32 wsock32"
	web     = "wininet winhttp"
)

var _ = section(Section{
	Name: "network",
	Families: []Family{
		{Name: "internet", Shape: Presence, Noun: "a connection to the internet", Advice: "submit the sample with another route"},
		{
			Name: "host", Shape: Presence, Noun: "the host %s", Subject: "its DNS name or IP address",
			Advice: "have the route answer for that host, or refuse it",
		},
	},
	Groups: []Group{
		{DLLs: "wininet", Names: "InternetGetConnectedState/2 InternetGetConnectedStateEx*/4", Family: "internet", Handler: "internet_state"},
		{DLLs: "wininet", Names: "InternetCheckConnection*/3", Family: "internet", Handler: "internet_check"},
		{DLLs: "wininet", Names: "InternetAttemptConnect/1", Family: "internet", Handler: "internet_attempt"},
		{DLLs: "sensapi", Names: "IsNetworkAlive/1", Family: "internet", Handler: "internet_alive"},
		{DLLs: "sensapi", Names: "IsDestinationReachable*/2", Family: "internet", Handler: "internet_check"},

		{DLLs: winsock, Names: "WSAStartup/2", Effect: Other, Result: errorCode},
		{DLLs: winsock, Names: "socket/3 WSASocket*/6", Effect: Other, Result: handle},
		{DLLs: winsock, Names: "gethostbyname/1", Family: "host", Handler: "host_entry", Effect: NetResolve, Target: text(0), Result: pointer, Flags: Waits},
		{DLLs: winsock, Names: "getaddrinfo/4 GetAddrInfoW/4", Family: "host", Handler: "host_addresses", Effect: NetResolve, Target: text(0), Result: errorCode, Flags: Waits},
		{DLLs: "dnsapi", Names: "DnsQuery_*/6 DnsQuery_UTF8/6", Family: "host", Handler: "host_records", Effect: NetResolve, Target: text(0), Result: errorCode, Flags: Waits},
		{DLLs: "dnsapi", Names: "DnsRecordListFree/2 DnsFree/2", Handler: "host_free_records", Flags: Bookkeeping},
		{DLLs: winsock, Names: "connect/3 WSAConnect/7", Family: "host", Effect: NetConnect, Handler: "net_connect", Result: count, Flags: Waits},
		{DLLs: winsock, Names: "bind/3", Effect: Other, Handler: "net_bind", Result: count},
		{DLLs: winsock, Names: "listen/2", Effect: NetListen, Target: socket(0), Result: count},
		{DLLs: winsock, Names: "send/4", Handler: "net_send", Effect: NetSend, Target: socket(0), Result: count, Buffer: sent(1), Flags: Silenceable},
		{DLLs: winsock, Names: "WSASend/7", Effect: NetSend, Target: socket(0), Result: count},
		{DLLs: winsock, Names: "recv/4 recvfrom/6", Handler: "net_receive", Effect: Other, Target: socket(0), Result: count, Buffer: received(1), Flags: Waits},
		{DLLs: winsock, Names: "WSARecv/7", Effect: Other, Target: socket(0), Result: count, Flags: Waits},
		{DLLs: winsock, Names: "accept/3 WSAAccept/5", Effect: Other, Target: socket(0), Result: handle, Flags: Waits | CallsBack},
		{DLLs: winsock, Names: "inet_addr/1", Effect: Other, Target: text(0), Result: count},
		{DLLs: winsock, Names: "sendto/6", Effect: NetSend, Target: address(4), Detail: socket(0), Result: count, Buffer: sent(1), Flags: Silenceable},
		{DLLs: winsock, Names: "WSASendTo/9", Effect: NetSend, Target: address(5), Detail: socket(0), Result: count},

		{DLLs: "wininet", Names: "InternetOpen*/5", Effect: Other, Result: pointer},
		{DLLs: "wininet", Names: "InternetOpenUrl*/6", Family: "host", Handler: "web_open_url", Effect: NetRequest, Target: text(1), Result: pointer, Flags: Waits | NamesResult},
		{DLLs: "wininet", Names: "InternetConnect*/8", Effect: NetConnect, Handler: "net_connect_server", Result: pointer, Flags: Waits | NamesResult},
		{DLLs: "wininet", Names: "HttpOpenRequest*/8", Effect: Other, Handler: "net_open_request", Result: pointer, Flags: NamesResult},
		{DLLs: "wininet", Names: "HttpSendRequest*/5 HttpSendRequestEx*/5", Family: "host", Handler: "web_send", Effect: NetRequest, Target: named(0), Result: boolean, Flags: Waits},
		{DLLs: "wininet", Names: "InternetReadFile/4", Handler: "web_read", Effect: Other, Target: named(0), Result: boolean, Flags: Always},
		{DLLs: "wininet", Names: "FtpPutFile*/5", Effect: NetSend, Target: named(0), Detail: path(1), Result: boolean, Flags: Waits},
		{DLLs: "winhttp", Names: "WinHttpReadData/4", Handler: "web_read", Effect: Other, Target: named(0), Result: boolean, Flags: Always},
		{DLLs: "winhttp", Names: "WinHttpOpen/5", Effect: Other, Result: pointer},
		{DLLs: "winhttp", Names: "WinHttpConnect/4", Effect: NetConnect, Handler: "net_connect_server", Result: pointer, Flags: Wide | NamesResult},
		{DLLs: "winhttp", Names: "WinHttpOpenRequest/7", Effect: Other, Handler: "net_open_request", Result: pointer, Flags: Wide | NamesResult},
		{DLLs: "winhttp", Names: "WinHttpSendRequest/7", Family: "host", Handler: "web_send", Effect: NetRequest, Target: named(0), Result: boolean, Flags: Waits},
		{DLLs: "mpr", Names: "WNetAddConnection2*/4", Effect: NetConnect, Handler: "net_connect_share", Result: errorCode, Flags: Waits},
		{DLLs: "urlmon", Names: "URLDownloadToFile*/5", Family: "host", Handler: "web_download", Effect: NetRequest, Target: text(1), Detail: path(2), Result: hresult, Flags: Waits},

		// These only have to agree with a forged host's answer.
		{DLLs: web, Names: "InternetWriteFile/4 WinHttpWriteData/4", Handler: "web_write", Flags: Bookkeeping | CallsBack},
		{DLLs: web, Names: "HttpEndRequest*/4 WinHttpReceiveResponse/2", Handler: "web_receive", Flags: Bookkeeping | CallsBack},
		{DLLs: web, Names: "InternetQueryDataAvailable/4 WinHttpQueryDataAvailable/2", Handler: "web_available", Flags: Bookkeeping | CallsBack},
		{DLLs: web, Names: "InternetCloseHandle/1 WinHttpCloseHandle/1", Handler: "web_close", Flags: Bookkeeping | CallsBack},
		{DLLs: "wininet", Names: "InternetReadFileEx*/4", Handler: "web_read_ex", Flags: Bookkeeping | CallsBack},
		{DLLs: "wininet", Names: "HttpQueryInfo*/5", Handler: "web_header", Flags: Bookkeeping},
		{DLLs: "winhttp", Names: "WinHttpQueryHeaders/6", Handler: "web_header", Flags: Bookkeeping | Wide},
	},
})
