Set fso = CreateObject("Scripting.FileSystemObject")
If fso.FileExists("C:\ProgramData\vbscript.cfg") Then
    fso.CreateTextFile("C:\ProgramData\vbscript.marker").Close
End If
WScript.Echo "finished"
WScript.Quit 4
