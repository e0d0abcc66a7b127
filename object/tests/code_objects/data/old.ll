; The source of version-2.o and version-3.o, which LLVM 22 cannot make any more:
;   llc-14 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx803 -filetype=obj --amdhsa-code-object-version=N

@tile = internal addrspace(3) global [25 x i32] undef

define amdgpu_kernel void @old(i32 addrspace(1)* %out, i16 %n, <2 x i32> %pair) #0 {
  %slot = getelementptr [25 x i32], [25 x i32] addrspace(3)* @tile, i32 0, i16 %n
  %value = load volatile i32, i32 addrspace(3)* %slot
  store i32 %value, i32 addrspace(1)* %out
  %hidden = call i8 addrspace(4)* @llvm.amdgcn.implicitarg.ptr()
  %offset = load volatile i8, i8 addrspace(4)* %hidden
  ret void
}

declare i8 addrspace(4)* @llvm.amdgcn.implicitarg.ptr()

attributes #0 = { "amdgpu-implicitarg-num-bytes"="24" "amdgpu-flat-work-group-size"="1,128" }
