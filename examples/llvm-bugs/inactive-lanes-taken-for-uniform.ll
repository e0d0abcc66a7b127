; `amdgpu-uniform-intrinsic-combine` takes the result of `set.inactive` for uniform, and drops the `readlane`. Lane 40
; is inactive, and holds 9.

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 9)
  %far = call i32 @llvm.amdgcn.readlane.i32(i32 %all, i32 40)
  %y = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %far)
  store i32 %y, ptr addrspace(1) %out
  ret void
}
