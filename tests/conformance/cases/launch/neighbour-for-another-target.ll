; Another entry point's processor, system and limits do not bear on the chosen one.
; NO-LLC: llc compiles them all
;
; RUN: {run,verify,check} {} --kernel plain --local 1 --arg u32[1]
; BUFFER 0: 1
; RUN: info {} --kernel plain
; JSON: r["mcpu"] == "gfx803"
; RUN: info {} --kernel plain --mcpu gfx900
; JSON: r["mcpu"] == "gfx900"
; RUN: run {} --kernel later --mcpu gfx900

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @plain(ptr addrspace(1) %out) "target-cpu"="gfx803" {
  store i32 1, ptr addrspace(1) %out
  ret void
}
define amdgpu_kernel void @later() "target-cpu"="gfx1100" {
  ret void
}
define amdgpu_ps void @shader() {
  ret void
}
define amdgpu_kernel void @huge([1000000 x i32] %values) {
  ret void
}
