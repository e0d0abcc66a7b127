// Not supported. Nothing defines this, so a launch that reaches it is refused, where ROCm's would follow a null pointer.
int __gcnsim_printf(void);

int printf(constant const char *format, ...) { return __gcnsim_printf(); }
