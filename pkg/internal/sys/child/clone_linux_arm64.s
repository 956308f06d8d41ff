#include "textflag.h"

TEXT ·clone(SB), NOSPLIT|NOFRAME, $0-40
	MOVD flags+0(FP), R0
	MOVD top+8(FP), R1
	AND  $~15, R1
	MOVD l+16(FP), R9
	MOVD run+24(FP), R10
	MOVD ZR, R2
	MOVD ZR, R3
	MOVD ZR, R4
	MOVD $220, R8      // clone
	SVC
	CBZ  R0, child
	MOVD R0, result+32(FP)
	RET

child:
	MOVD R9, R0        // Go's first argument
	MOVD 0(R10), R1
	BL   (R1)
	UNDEF
