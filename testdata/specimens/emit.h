// Assembles calls into a buffer, with the absolute addresses that real shellcode has.
#ifndef EMIT_H
#define EMIT_H

#include "specimen.h"

typedef struct {
	BYTE bytes[512];
	SIZE_T size;
} Code;

static inline void emit(Code *code, const void *bytes, SIZE_T size)
{
	memcpy(code->bytes + code->size, bytes, size);
	code->size += size;
}

static inline void emit_load(Code *code, UINT_PTR value) // into eax or rax
{
	emit(code, sizeof(value) == 8 ? "\x48\xb8" : "\xb8", sizeof(value) / 4);
	emit(code, &value, sizeof(value));
}

// emit_call calls a kernel32 function that takes up to seven arguments.
static inline void emit_call(Code *code, const char *name, int count, const UINT_PTR *args)
{
#ifdef _WIN64
	static const char *const moves[] = {"\x48\x89\xc1", "\x48\x89\xc2", "\x49\x89\xc0", "\x49\x89\xc1"};
	emit(code, "\x48\x83\xec\x38", 4); // sub rsp, 56
	for (int i = 0; i < count; i++) {
		emit_load(code, args[i]);
		emit(code, i < 4 ? moves[i] : (char[]){0x48, 0x89, 0x44, 0x24, 8 * i}, i < 4 ? 3 : 5);
	}
#else
	for (int i = count - 1; i >= 0; i--) {
		emit_load(code, args[i]);
		emit(code, "\x50", 1); // push eax
	}
#endif
	emit_load(code, (UINT_PTR)GetProcAddress(GetModuleHandleA("kernel32.dll"), name));
	emit(code, "\xff\xd0", 2); // call eax
#ifdef _WIN64
	emit(code, "\x48\x83\xc4\x38", 4);
#endif
}

static inline void emit_return(Code *code) // from a thread's function
{
	emit(code, sizeof(void *) == 8 ? "\xc3" : "\xc2\x04\x00", sizeof(void *) == 8 ? 1 : 3);
}

// gated_marker is a thread's function that creates the file at marker if the file at gate exists.
static inline Code gated_marker(const void *gate, const void *marker)
{
	Code code = {0};
	emit_call(&code, "GetFileAttributesA", 1, (UINT_PTR[]){(UINT_PTR)gate});
	emit(&code, "\x83\xf8\xff\x75", 4); // cmp eax, -1; jne over the return
	emit(&code, sizeof(void *) == 8 ? "\x01" : "\x03", 1);
	emit_return(&code);
	emit_call(&code, "CreateFileA", 7, (UINT_PTR[]){(UINT_PTR)marker, GENERIC_WRITE, 0, 0, CREATE_ALWAYS, 0, 0});
	emit(&code, "\xa3", 1); // mov [gate], eax
	emit(&code, &gate, sizeof(gate));
	emit_return(&code);
	return code;
}

// plant writes that function and its two paths into a process, and returns the function.
static inline LPTHREAD_START_ROUTINE plant(HANDLE process, SIZE_T offset, const char *gate, const char *marker)
{
	BYTE *place = (BYTE *)VirtualAllocEx(process, NULL, offset + 1024, MEM_COMMIT, PAGE_EXECUTE_READWRITE) + offset;
	Code code = gated_marker(place + 512, place + 768);
	WriteProcessMemory(process, place, code.bytes, code.size, NULL);
	WriteProcessMemory(process, place + 512, gate, strlen(gate) + 1, NULL);
	WriteProcessMemory(process, place + 768, marker, strlen(marker) + 1, NULL);
	return (LPTHREAD_START_ROUTINE)place;
}

#endif
