; The preprocessor's macros are those of the processor that the file names, and `-D` adds to them.
;
; RUN: run {} -DVALUE=7
; REGISTER s4: 7
; RUN: asm {} -DVALUE=bad(1) -o k.o
; EXIT: 2
; STDERR: preprocessor-target.S:11:

.amdgcn_target "amdgcn-amd-amdhsa--gfx803"
#ifdef __gfx803__
  s_mov_b32 s4, VALUE
#endif
