// The table of formats. The first probe that answers decides, so special cases come first.
#include "formats/amd/formats.h"
#include "formats/format.h"
#include "formats/host/formats.h"
#include "formats/listing/vendor_listing.h"
#include "formats/named.h"
#include "formats/nvidia/formats.h"
#include "formats/offload/offload.h"
#include "formats/pocl.h"
#include "formats/raw.h"

namespace kloupe::formats {
namespace {

std::vector<Format> makeTable() {
  std::vector<Format> table{
      amd::catalyst12Format,
      amd::catalystCpuFormat,
      amd::calFormat,
      amd::catalyst20Format,
      amd::hsaFormat,
      amd::amdgpuElfFormat,
      offload::bundleFormat,
      offload::compressedBundleFormat,
      offload::binaryFormat,
      nvidia::fatbinFormat,
      nvidia::cubinFormat,
      nvidia::ltoFormat,
      poclFormat,
      amd::galliumFormat,
      host::elfFormat,
      host::peFormat,
      host::coffFormat,
      host::machOFormat,
      host::universalFormat,
      host::archiveFormat,
      host::scriptFormat,
      host::importFormat,
      host::pdbFormat,
      rawFormat,
  };
  table.insert(table.end(), namedFormats().begin(), namedFormats().end());
  // Text is told by what it says, which a binary file may also happen to hold.
  table.push_back(nvidia::ptxFormat);
  table.push_back({listing::formatName, "AMD listing (.isa)", listing::probe, listing::read});
  table.push_back(textFormat);
  return table;
}

} // namespace

std::span<const Format> allFormats() {
  static const std::vector<Format> table = makeTable();
  return table;
}

} // namespace kloupe::formats
