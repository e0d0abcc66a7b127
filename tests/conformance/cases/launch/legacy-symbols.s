; Outside HSA the assembler defines the old symbols and not the new. `--defsym` adds any other.
; NO-LLC: they are llvm-mc's own
;
; RUN: run {} --mtriple amdgcn-- --mcpu gfx803 --defsym EXTRA=0x10
; REGISTER s4: 8 + 16
; REGISTER s5: 8

.ifdef .amdgcn.gfx_generation_number
  .error "a symbol of HSA is defined"
.endif
  v_mov_b32 v7, 0
  s_mov_b32 s4, .option.machine_version_major + EXTRA
  s_mov_b32 s5, .kernel.vgpr_count
