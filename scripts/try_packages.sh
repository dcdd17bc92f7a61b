#!/usr/bin/env bash
# Installs the .deb files of a folder on a bare Debian 12, and uses them there as an ordinary user.
# A machine that has built kloupe has every library, so only this shows a missing dependency.
# Needs root, debootstrap and a mount namespace of its own; `./dev package --try` sees to those.
set -euo pipefail
packages=$1
examples=$(dirname "$0")/../examples
system=$(mktemp -d)
trap 'umount "$system"/{proc,sys} || true; rm -rf --one-file-system "$system"' EXIT
chmod 755 "$system"

install() {
  chroot "$system" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "$@" >/dev/null
}

as_user() {
  chroot --userspec nobody:nogroup "$system" env -i -C /home/user PATH=/usr/bin HOME=/home/user \
    bash -euxo pipefail
}

debootstrap --variant=minbase bookworm "$system" >/dev/null
mount -t proc proc "$system/proc"
mount -t sysfs -o ro sysfs "$system/sys"
# LLVM 22 reaches Debian 12 through its updates.
for sources in /etc/apt/sources.list /etc/apt/sources.list.d/debian.sources; do
  [ ! -s "$sources" ] || cp "$sources" "$system$sources"
done
chroot "$system" apt-get update -qq
cp "$packages"/kloupe*.deb "$system/tmp"
cp -r "$examples" "$system/home/user"
cc "$examples/pipeline/pipeline.c" -lOpenCL -o "$system/home/user/pipeline/pipeline"
nvcc=$(PATH=$PATH:/usr/local/cuda/bin command -v nvcc || true)
[ -z "$nvcc" ] || "$nvcc" -lineinfo -arch=sm_80 -cudart shared "$examples/cuda/block_sum.cu" \
  -o "$system/home/user/block_sum"
chown -R nobody "$system/home/user"

install "/tmp/$(basename "$packages"/kloupe-runtime_*.deb)"
as_user <<'END'
kloupe-replay --version
[ -z "$(find /usr/lib -name 'libLLVM*')" ]
END

install "/tmp/$(basename "$packages"/kloupe_*.deb)"
as_user <<'END'
kloupe build row_norm.cl --arch gfx601,gfx1100,sm_90,spirv64 -o out
kloupe disasm out/row_norm.gfx601.co | grep s_endpgm
for picture in svg png pdf; do kloupe cfg out/row_norm.sm_90.ptx -o graph.$picture; done
kloupe report out/row_norm.gfx1100.co -o report.html
kloupe layout particles/fall.cl --options '-I particles/include' | grep '32 bytes'
kloupe asm host/hello-windows.s --format pe -o hello.exe
{ kloupe run bugs/blur.json || [ $? = 1 ]; } | grep out-of-bounds-read
kloupe asm scale.s --format hsa -o scale.co
sed 's/scale\.s/scale.co/' scale.json >binary.json
{ kloupe run binary.json || [ $? = 1 ]; } | grep missing-wait
kloupe profile transpose/tiled.json | grep bank-conflict
kloupe profile transpose/tiled.json -o profile.html
grep -q bank-conflict profile.html
END

if [ -n "$nvcc" ]; then
  as_user <<'END'
{ kloupe check -- ./block_sum 2>&1 || [ $? = 1 ]; } | grep 'block_sum.cu:11:.*data-race'
END
else
  echo "No CUDA program was tried, since there is no nvcc to build one." >&2
fi

install pocl-opencl-icd
as_user <<'END'
cd pipeline
kloupe check -- ./pipeline 2>&1 | grep '3 launches'
kloupe debug --batch -ex 'b weigh work-item 7' -ex run -ex 'p value' -- ./pipeline | grep '= 51'
END
echo "The packages install and work on a bare Debian 12."
