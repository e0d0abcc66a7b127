; `llc -global-isel -mtriple=amdgcn-- -mcpu=gfx600` does not finish, and takes ever more memory.

define i65 @f(ptr addrspace(1) %p) {
  %x = load i65, ptr addrspace(1) %p
  ret i65 %x
}
