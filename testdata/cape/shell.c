// shell.exe COMMAND... owns the shell window while the command runs. CAPE's analyzer makes that window's process the
// sample's parent, and Wine has none.
#include <shlwapi.h>
#include <windows.h>

// Exported by user32, but in no header.
typedef BOOL(WINAPI *set_shell_window)(HWND);

int main(void)
{
	HWND window = CreateWindowW(L"STATIC", L"Program Manager", WS_POPUP, 0, 0, 0, 0, NULL, NULL, NULL, NULL);
	set_shell_window set = (set_shell_window)(void *)GetProcAddress(GetModuleHandleW(L"user32"), "SetShellWindow");
	STARTUPINFOW startup = {.cb = sizeof(startup)};
	PROCESS_INFORMATION child;
	if (!window || !set || !set(window) ||
	    !CreateProcessW(NULL, PathGetArgsW(GetCommandLineW()), NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child))
		return 1;
	while (MsgWaitForMultipleObjects(1, &child.hProcess, FALSE, INFINITE, QS_ALLINPUT) == WAIT_OBJECT_0 + 1) {
		MSG message;
		while (PeekMessageW(&message, NULL, 0, 0, PM_REMOVE))
			DispatchMessageW(&message);
	}
	return 0;
}
