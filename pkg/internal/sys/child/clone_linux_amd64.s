#include "textflag.h"

TEXT ·clone(SB), NOSPLIT|NOFRAME, $0-40
	MOVQ flags+0(FP), DI
	MOVQ top+8(FP), SI
	ANDQ $~15, SI
	MOVQ l+16(FP), R12
	MOVQ run+24(FP), R13
	XORL DX, DX
	XORL R10, R10
	XORL R8, R8
	MOVQ $56, AX       // clone
	SYSCALL
	TESTQ AX, AX
	JEQ  child
	MOVQ AX, result+32(FP)
	RET

child:
	MOVQ R12, AX       // Go's first argument
	MOVQ 0(R13), CX
	CALL CX
	INT  $3
