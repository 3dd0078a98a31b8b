var shell = new ActiveXObject("WScript.Shell");
var installed = true;
try {
    shell.RegRead("HKCU\\Software\\Ledger\\Version");
} catch (absent) {
    installed = false;
}
if (installed) {
    new ActiveXObject("Scripting.FileSystemObject").CreateTextFile("C:\\ProgramData\\jscript.marker").Close();
}
WScript.Echo("finished");
WScript.Quit(4);
