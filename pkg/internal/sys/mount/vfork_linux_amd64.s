#include "textflag.h"

// The child overwrites the stack, so the return address waits in a register.
TEXT ·vfork(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ $0x4100, DI // CLONE_VM | CLONE_VFORK
	XORL SI, SI
	XORL DX, DX
	XORL R10, R10
	XORL R8, R8
	MOVQ $56, AX     // clone
	POPQ R12
	SYSCALL
	PUSHQ R12
	MOVQ AX, result+0(FP)
	RET
