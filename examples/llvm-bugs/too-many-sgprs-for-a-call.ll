; `llc -mtriple=amdgcn-- -mcpu=gfx805`
; A callee that is not known is taken to use more SGPRs than this processor has, and `llc` refuses its own count.

@targets = internal addrspace(4) constant [2 x ptr] [ptr @same, ptr @same]

define internal i32 @same(i32 %x) {
  ret i32 %x
}

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr inbounds ptr, ptr addrspace(4) @targets, i32 %id
  %target = load ptr, ptr addrspace(4) %slot
  %y = call i32 %target(i32 7)
  store i32 %y, ptr addrspace(1) %out
  ret void
}
