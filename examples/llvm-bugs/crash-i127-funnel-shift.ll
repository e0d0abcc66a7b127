; The shift amount is taken modulo 127, and llc stops with "unsupported library call operation".

define amdgpu_kernel void @kernel0(ptr addrspace(1) %ints, ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,4" {
entry:
  %v3 = load i128, ptr addrspace(1) %ints, align 8
  %v4 = trunc i128 %v3 to i127
  %v7 = load i128, ptr addrspace(1) %ints, align 8
  %v8 = trunc i128 %v7 to i127
  %v9 = call i127 @llvm.fshr.i127(i127 %v4, i127 0, i127 %v8)
  %v10 = zext i127 %v9 to i128
  store i128 %v10, ptr addrspace(1) %out, align 16
  ret void
}

declare i127 @llvm.fshr.i127(i127, i127, i127)
