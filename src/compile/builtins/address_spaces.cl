// Asking a generic pointer where it points.
#ifdef __AMDGCN__
#define IS_LOCAL(p) __builtin_amdgcn_is_shared(p)
#define IS_PRIVATE(p) __builtin_amdgcn_is_private(p)
#else
#define IS_LOCAL(p) __nvvm_isspacep_shared(p)
#define IS_PRIVATE(p) __nvvm_isspacep_local(p)
#endif

local void *__to_local(void *p) { return IS_LOCAL(p) ? (local void *)p : 0; }
private void *__to_private(void *p) { return IS_PRIVATE(p) ? (private void *)p : 0; }
global void *__to_global(void *p) { return IS_LOCAL(p) || IS_PRIVATE(p) ? 0 : (global void *)p; }

__attribute__((overloadable)) cl_mem_fence_flags get_fence(const void *p) {
  return IS_LOCAL(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
__attribute__((overloadable)) cl_mem_fence_flags get_fence(void *p) { return get_fence((const void *)p); }
