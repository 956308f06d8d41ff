#include "textflag.h"

TEXT ·clone(SB), NOSPLIT|NOFRAME, $0-32
	MOVQ flags+0(FP), DI
	MOVQ top+8(FP), SI
	ANDQ $~15, SI
	MOVQ l+16(FP), R12
	MOVQ R12, 0(SI)    // the child's argument
	XORL DX, DX
	XORL R10, R10
	XORL R8, R8
	MOVQ $56, AX       // clone
	SYSCALL
	TESTQ AX, AX
	JEQ  child
	MOVQ AX, result+24(FP)
	RET

child:
	CALL ·runAndExit(SB)
	INT  $3
