.amdgcn_target "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-"
.amdhsa_kernel k
.amdhsa_wavefront_size32 0
buffer_load_dword v0, v1, s[4:7], 0 glc offset:4 offen
