@echo off
if not exist C:\ProgramData\batch.cfg goto end
echo marker> C:\ProgramData\batch.marker
echo batch
:end
echo finished
exit /b 4
