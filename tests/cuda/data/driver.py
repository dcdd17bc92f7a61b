"""A client of the driver API that needs no toolkit: driver.py SCENARIO."""

import ctypes as c
import mmap
import os
import signal
import sys
import time

cuda = c.CDLL("libcuda.so.1")

HEAD = b".version 7.0\n.target sm_70\n.address_size 64\n"
TWICE = HEAD + b""".visible .func (.param .u32 result) twice(.param .u32 value) {
  .reg .u32 %r;
  ld.param.u32 %r, [value];
  add.u32 %r, %r, %r;
  st.param.u32 [result], %r;
  ret;
}
"""
FILL = HEAD + b""".extern .func (.param .u32 result) twice(.param .u32 value);
.visible .global .u32 base = 5;
.visible .entry fill(.param .u8 unused, .param .u64 out) {
  .reg .u32 %r<3>;
  .reg .u64 %rd<2>;
  .param .u32 value;
  .param .u32 result;
  mov.u32 %r0, %tid.x;
  st.param.u32 [value], %r0;
  call (result), twice, (value);
  ld.param.u32 %r1, [result];
  ld.global.u32 %r2, [base];
  add.u32 %r1, %r1, %r2;
  ld.param.u64 %rd0, [out];
  mad.wide.u32 %rd1, %r0, 4, %rd0;
  st.global.u32 [%rd1], %r1;
  ret;
}
"""
# As Numba names its kernels, and as it waits for the whole grid.
TAGGED = b"_ZN8__main__6mirrorB2v1E5Array"
MIRROR = HEAD + b""".extern .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope);
.extern .func (.param .b32 status) cudaCGSynchronize(.param .b64 handle, .param .b32 flags);
.visible .entry """ + TAGGED + b"""(.param .u64 values) {
  .reg .u32 %r<4>;
  .reg .u64 %rd<4>;
  ld.param.u64 %rd0, [values];
  mov.u32 %r0, %ctaid.x;
  mad.wide.u32 %rd1, %r0, 4, %rd0;
  st.global.u32 [%rd1], %r0;
  call (%rd3), cudaCGGetIntrinsicHandle, (1);
  call (%r3), cudaCGSynchronize, (%rd3, 0);
  mad.wide.s32 %rd2, %r0, -4, %rd0;
  ld.global.u32 %r1, [%rd2+12];
  call (%r3), cudaCGSynchronize, (%rd3, 0);
  st.global.u32 [%rd1], %r1;
  ret;
}
"""
FOLLOW = HEAD + b""".visible .entry follow(.param .u64 table) {
  .reg .u32 %r;
  .reg .u64 %rd;
  ld.param.u64 %rd, [table];
  ld.global.u64 %rd, [%rd];
  ld.u32 %r, [%rd];
  st.u32 [%rd+4], %r;
  ret;
}
"""


def call(name, *arguments):
    status = getattr(cuda, name)(*arguments)
    assert status == 0, f"{name}: {status}"


def made(name, *arguments):
    result = c.c_void_p()
    call(name, c.byref(result), *arguments)
    return result


def start():
    call("cuInit", 0)
    return made("cuCtxCreate_v2", 0, 0)


def load():
    link, image = c.c_void_p(), c.c_void_p()
    call("cuLinkCreate_v2", 0, None, None, c.byref(link))
    for text in FILL, TWICE:
        call("cuLinkAddData_v2", link, 1, text, c.c_size_t(len(text) + 1), None, 0, None, None)
    call("cuLinkComplete", link, c.byref(image), None)
    return made("cuModuleLoadData", image)


def fill(module, out, threads=4):
    """With the arguments packed, as `extra` takes them."""
    packed, size = (c.c_uint64 * 2)(0, out.value), c.c_size_t(16)
    extra = (c.c_void_p * 5)(1, c.addressof(packed), 2, c.addressof(size), 0)
    call("cuLaunchKernel", made("cuModuleGetFunction", module, b"fill"), 1, 1, 1, threads, 1, 1, 0,
         None, None, extra)


def allocate():
    return made("cuMemAlloc_v2", c.c_size_t(16))


def show(address):
    values = (c.c_int * 4)()
    call("cuMemcpyDtoH_v2", values, address, c.c_size_t(16))
    print(*values, flush=True)


def contexts():
    first, module, out = start(), load(), allocate()
    variable = c.c_void_p()
    call("cuModuleGetGlobal_v2", c.byref(variable), None, module, b"base")
    call("cuMemsetD32_v2", variable, 100, c.c_size_t(1))
    second = start()
    fill(load(), other := allocate())
    show(other)
    call("cuCtxDestroy_v2", second)
    fill(module, out)
    show(out)
    call("cuCtxDestroy_v2", first)
    print(cuda.cuCtxSynchronize())


def overrun():
    start()
    fill(load(), allocate(), threads=5)


def shared_between_processes():
    class IpcHandle(c.Structure):
        _fields_ = [("bytes", c.c_uint8 * 64)]

    reader, writer = os.pipe()
    if os.fork() == 0:
        start()
        fill(load(),
             made("cuIpcOpenMemHandle_v2", IpcHandle.from_buffer_copy(os.read(reader, 64)), 1))
        os._exit(0)
    start()
    handle = IpcHandle()
    call("cuIpcGetMemHandle", c.byref(handle), out := allocate())
    os.write(writer, handle)
    os.wait()
    show(out)


def shareable_handle():
    start()
    size, descriptor = c.c_size_t(2 << 20), c.c_int()
    physical = made("cuMemCreate", size, (c.c_int * 8)(1, 1, 1), c.c_uint64(0))
    call("cuMemExportToShareableHandle", c.byref(descriptor), physical, 1, c.c_uint64(0))
    imported = made("cuMemImportFromShareableHandle", c.c_void_p(descriptor.value), 1)
    first = made("cuMemAddressReserve", c.c_size_t(4 << 20), size, None, c.c_uint64(0))
    second = c.c_void_p(first.value + size.value)
    for address, handle in (first, physical), (second, imported):
        call("cuMemMap", address, size, c.c_size_t(0), handle, c.c_uint64(0))
    fill(load(), first)
    show(second)
    call("cuMemUnmap", first, c.c_size_t(4 << 20))
    call("cuMemAddressFree", first, c.c_size_t(4 << 20))
    for handle in physical, imported:
        call("cuMemRelease", handle)


def grid_barrier():
    start()
    kernel, values = made("cuModuleGetFunction", made("cuModuleLoadData", MIRROR),
                          TAGGED), allocate()
    call("cuLaunchCooperativeKernel", kernel, 4, 1, 1, 1, 1, 1, 0, None,
         (c.c_void_p * 1)(c.addressof(values)))
    show(values)


def stored_host_pointer():
    start()
    pages = mmap.mmap(-1, 8192)
    words = (c.c_int * 4).from_buffer(pages)
    call("cuMemHostRegister_v2", words, c.c_size_t(8192), 0)
    kernel, table = made("cuModuleGetFunction", made("cuModuleLoadData", FOLLOW), b"follow"), allocate()
    for value in 41, 42:
        words[0] = value
        call("cuMemcpyHtoD_v2", table, (c.c_uint64 * 2)(c.addressof(words), 0), c.c_size_t(16))
        call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None,
             (c.c_void_p * 1)(c.addressof(table)), None)
        call("cuCtxSynchronize")
        print(words[1])


def entry_points():
    for name, version, flags in (("cuMemAlloc", 13000, 0), ("cuCtxCreate", 11000, 0),
                                 ("cuCtxCreate", 12050, 0), ("cuMemAdvise", 12010, 0),
                                 ("cuMemcpyHtoD", 12000, 2), ("cuNothing", 13000, 0)):
        found = c.c_void_p()
        call("cuGetProcAddress_v2", name.encode(), c.byref(found), version, c.c_uint64(flags), None)
        print(*[name + suffix for suffix in ("", "_v2", "_v3", "_v4", "_v2_ptds")
                if c.cast(getattr(cuda, name + suffix, 1), c.c_void_p).value == found.value])


def cubin():
    start()
    print(cuda.cuModuleLoadData(c.byref(c.c_void_p()), b"\x7fELF\2\1\1\x41\x08" + bytes(200)))


def damaged():
    start()
    log = c.create_string_buffer(200)
    status = cuda.cuModuleLoadDataEx(c.byref(c.c_void_p()), b"\n\nwhat is this", 2,
                                     (c.c_int * 2)(5, 6),
                                     (c.c_void_p * 2)(c.addressof(log), len(log)))
    print(status, bool(log.value))


def orphaned():
    start()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    parent = os.getppid()
    os.kill(parent, signal.SIGKILL)
    while os.getppid() == parent:
        time.sleep(0.01)
    print(cuda.cuMemAlloc_v2(c.byref(c.c_void_p()), c.c_size_t(16)))


globals()[sys.argv[1]]()
