; Uses each feature of the language once. It is not meant to run.
.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
# a comment
/* block
 comment */ base = 4
.set tmp, base+1
.macro add3 d, a, b=v1, rest:vararg
  v_add3_u32 \d, \a, \b, v[tmp] // c
  .ifnb \rest
    .long \rest
  .endif
.Lx\@: s_branch .Lx\@
.endm
.macro rec n
 .if \n > 0
  s_nop \n
  rec (\n-1)
 .elseif \n == 0
  s_nop 7
  .exitm
 .else
  .error "no"
 .endif
 s_barrier
.endm
.macro outer name
 .macro \name\()_in x
   s_mov_b32 s\x, \x
 .endm
.endm
.text
.globl k
.p2align 8
.type k,@function
k:
 add3 v0, v2
 add3 v0 v2 v3
 add3 d=v4, a=s1
 add3 v0, 1 + 2, , 0xbf800000, 0xbf800001
 rec 3
 outer foo
 foo_in 3
 i = 0
 .rept 3
   v_mov_b32 v[base+i], i*100
   .rept 2
    s_nop \+
   .endr
   i = i + 1
 .endr
 .irp r, s0, s1 s2
   s_mov_b32 \r, 'a'
 .endr
 .irpc c, 123
   s_mov_b32 s\c, 0b1\()0
 .endr
1: s_cbranch_scc0 1f
 s_branch 1b
1: s_branch 1b
 s_getpc_b64 s[0:1]
 s_add_u32 s0, s0, data@rel32@lo+4
 s_addc_u32 s1, s1, data@rel32@hi+12
 s_add_u32 s0, s0, end+4
 s_add_u32 s0, s0, end-k
 s_add_u32 s0, s0, .-k
 s_add_u32 s0, s0, data-.
 s_mov_b32 s0, 1+2&2|8
 s_mov_b32 s0, (3<4)+(-8>>60)+(7!1)+010
.altmacro
.macro alt n
 s_mov_b32 s\n, n
.endm
 alt %i+4
.noaltmacro
.ifdef i
 s_nop 1
.endif
.ifndef nope
 s_nop 2
.endif
.ifc a,a
 s_nop 3
.endif
 .p2align 5
 .balignl 64, 0xbf810000
done: s_branch done
end: s_endpgm
.size k, .-k
.data
data: .byte 1,-1,'x'
.short 5
.balign 8, 0xee
.quad k+4, data-., end-k, fwd
.long k-.
.float 1.5, -2, 1e-3, inf
.double 0.1
.ascii "a;b\n\x41\101" "z"
.asciz "q","r"
.fill 3,2,0x1234
.fill 1,8,0x7fffffff
.space 3,7
.uleb128 300, 0
.sleb128 -129, 63, 64
.org 0x100, 9
.pushsection .foo,"aw",@progbits
.long .amdgcn.next_free_vgpr, .amdgcn.gfx_generation_number
.popsection
.long 2
fwd = 9
.comm c1,16,3
.lcomm c2,16
.globl alias
alias = k+8
.rodata
.p2align 6
.amdhsa_kernel k
 .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
 .amdhsa_next_free_sgpr 12
 .amdhsa_reserve_flat_scratch 0
 .amdhsa_user_sgpr_kernarg_segment_ptr 1
.end_amdhsa_kernel
