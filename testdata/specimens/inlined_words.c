// Compares the user's name a word at a time, as an optimiser writes a short memcmp.
#include "specimen.h"

int main(void)
{
	char name[64] = "";
	DWORD size = sizeof(name);
	GetUserNameA(name, &size);
	DWORD words[4];
	memcpy(words, name, sizeof(words));
	if (words[0] == 0x6f636361 && words[1] == 0x73746e75 && words[2] == 0x7961702d && words[3] == 0x656c6261)
		marker("inlined_words");
}
