#include "textflag.h"

// The child overwrites the stack, but the return address is in a register.
TEXT ·vfork(SB), NOSPLIT|NOFRAME, $0-8
	MOVD $0x4100, R0 // CLONE_VM | CLONE_VFORK
	MOVD ZR, R1
	MOVD ZR, R2
	MOVD ZR, R3
	MOVD ZR, R4
	MOVD $220, R8    // clone
	SVC
	MOVD R0, result+0(FP)
	RET
