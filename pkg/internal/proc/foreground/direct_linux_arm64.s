#include "textflag.h"

// The kernel passes a siginfo, which starts with the number, and restores every register.
TEXT handler<>(SB), NOSPLIT|NOFRAME, $0
	MOVW ·signalPipe(SB), R0
	MOVD $1, R2
	MOVD $64, R8 // write
	SVC
	RET

TEXT ·handlerAddress(SB), NOSPLIT, $0-8
	MOVD $handler<>(SB), R0
	MOVD R0, ret+0(FP)
	RET
