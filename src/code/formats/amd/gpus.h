// AMD's GPUs, under LLVM's names and AMD's own.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace kloupe::formats::amd {

struct Gpu {
  std::string_view name;     ///< LLVM's: "gfx601", "cypress".
  uint8_t elfMachine = 0;    ///< The low byte of a code object's e_flags.
  uint8_t generation = 0;    ///< 6 for gfx601, 11 for gfx1100; 0 for TeraScale.
  std::string_view amdNames; ///< Separated by commas: "Pitcairn,Cape Verde".

  /// "Pitcairn, Cape Verde": the first few of AMD's names.
  std::string describe() const;
  bool teraScale() const { return generation == 0; }
  /// Whether accumulation registers come out of the same file as VGPRs (CDNA 2 and later).
  bool unifiedRegisters() const;
  /// How many VGPRs one unit of COMPUTE_PGM_RSRC1's field stands for.
  unsigned vgprGranule(unsigned waveSize) const;
  /// How many bytes one unit of COMPUTE_PGM_RSRC2's LDS field stands for.
  unsigned ldsGranule() const;
  /// The count of user SGPRs in a value of COMPUTE_PGM_RSRC2.
  unsigned userSgprs(uint32_t rsrc2) const;
};

std::span<const Gpu> allGpus();
/// By any of its names, whatever the case, spaces, dashes and features (":xnack-"). Null if none.
const Gpu *findGpu(std::string_view name);
const Gpu *gpuForElfMachine(uint32_t flags);
/// By the ISA version in an older code object's note, where odd steppings stood for features.
const Gpu *gpuForIsaVersion(uint32_t major, uint32_t minor, uint32_t stepping);

/// A device as the Catalyst OpenCL 1.2 container numbers it.
struct CatalystDevice {
  uint16_t elfMachine = 0;
  uint8_t calMachine = 0; ///< In a CAL image's directory; 0 if it is not known.
  std::string_view name;  ///< "Cape Verde".
  std::string_view arch;  ///< LLVM's name.
};

std::span<const CatalystDevice> catalystDevices();
/// By AMD's name, or else the first with that LLVM name. Null if Catalyst never knew it.
const CatalystDevice *findCatalystDevice(std::string_view name);

} // namespace kloupe::formats::amd
