#include "textflag.h"

TEXT ·clone(SB), NOSPLIT|NOFRAME, $0-32
	MOVD flags+0(FP), R0
	MOVD top+8(FP), R1
	AND  $~15, R1
	MOVD l+16(FP), R2
	MOVD R2, 8(R1)     // the child's argument
	MOVD ZR, R2
	MOVD ZR, R3
	MOVD ZR, R4
	MOVD $220, R8      // clone
	SVC
	CBZ  R0, child
	MOVD R0, result+24(FP)
	RET

child:
	BL   ·runAndExit(SB)
	UNDEF
