#include "textflag.h"

// The kernel passes a siginfo, which starts with the number, and restores every register.
TEXT handler<>(SB), NOSPLIT|NOFRAME, $0
	MOVL ·signalPipe(SB), DI
	MOVL $1, DX
	MOVL $1, AX // write
	SYSCALL
	RET

TEXT ·handlerAddress(SB), NOSPLIT, $0-8
	LEAQ handler<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET
