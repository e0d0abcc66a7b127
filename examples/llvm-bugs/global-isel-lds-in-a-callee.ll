; With -global-isel, a function that uses an LDS variable, and that is called through a pointer, starts with `s_trap 2`,
; although the variable has been given an address. llc only warns.

@word = internal addrspace(3) global i32 poison, align 4
@targets = internal addrspace(4) constant [2 x ptr] [ptr @through_lds, ptr @through_lds]

define internal i32 @through_lds(i32 %x) noinline {
  store volatile i32 %x, ptr addrspace(3) @word, align 4
  %read = load volatile i32, ptr addrspace(3) @word, align 4
  ret i32 %read
}

define amdgpu_kernel void @kernel0(ptr addrspace(1) %out) {
  %target = load ptr, ptr addrspace(4) @targets
  %result = call i32 %target(i32 7)
  store i32 %result, ptr addrspace(1) %out, align 4
  ret void
}
