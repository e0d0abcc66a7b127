; Pairing moves a read up and a write down. They must not cross where they touch the same variable.

@region0 = internal addrspace(3) global [32 x i8] poison, align 4
@region1 = internal addrspace(3) global [16 x i8] poison, align 4

define amdgpu_kernel void @kernel0(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,4" {
entry:
  store i32 zeroinitializer, ptr addrspace(3) @region0, align 4
  %v16 = getelementptr inbounds i8, ptr addrspace(3) @region0, i32 16
  store i32 zeroinitializer, ptr addrspace(3) %v16, align 4
  store i32 zeroinitializer, ptr addrspace(3) @region1, align 4
  %v8 = load i32, ptr addrspace(3) @region0, align 4
  store i32 zeroinitializer, ptr addrspace(3) @region0, align 4
  store i32 %v8, ptr addrspace(1) %out, align 4
  %v24 = load i32, ptr addrspace(3) @region1, align 4
  store i32 %v24, ptr addrspace(1) %out, align 4
  ret void
}
