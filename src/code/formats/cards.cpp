#include "formats/cards.h"

#include "support/text.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <map>

namespace kloupe::formats {
namespace {

struct Chip {
  std::string_view name;
  std::string_view cards; ///< Separated by commas. A card sold with several chips has its first.
};

constexpr Chip chips[] = {
    {"r600", "HD 2900"},
    {"r630", "HD 2600,HD 3650"},
    {"rs880", "HD 2400,HD 3200,HD 3450,HD 4200"},
    {"rv670", "HD 3850,HD 3870"},
    {"rv710", "HD 4350,HD 4550"},
    {"rv730", "HD 4650,HD 4670"},
    {"rv770", "HD 4770,HD 4830,HD 4850,HD 4870,HD 4890"},
    {"cedar", "HD 5450,HD 6310,HD 6350"},
    {"redwood", "HD 5550,HD 5570,HD 5650,HD 5670"},
    {"juniper", "HD 5750,HD 5770,HD 6750,HD 6770"},
    {"cypress", "HD 5830,HD 5850,HD 5870,HD 5970"},
    {"sumo", "HD 6530D,HD 6550D"},
    {"caicos", "HD 6450,HD 7450,R5 230"},
    {"turks", "HD 6570,HD 6670,HD 7570,HD 7670"},
    {"barts", "HD 6790,HD 6850,HD 6870"},
    {"cayman", "HD 6930,HD 6950,HD 6970,HD 6990,HD 7660D"},
    {"Cape Verde", "HD 7730,HD 7750,HD 7770,R7 250X"},
    {"Pitcairn", "HD 7850,HD 7870,R7 265,R7 370,R9 270,R9 270X,W7000"},
    {"Tahiti", "HD 7870 XT,HD 7950,HD 7970,HD 7990,R9 280,R9 280X,W8000,W9000"},
    {"Oland", "R7 240,R7 250"},
    {"Bonaire", "HD 7790,R7 260,R7 260X,R7 360"},
    {"Hawaii", "R9 290,R9 290X,R9 295X2,W8100,W9100,S9150"},
    {"Grenada", "R9 390,R9 390X"},
    {"Tonga", "R9 285,R9 380,R9 380X,W7100"},
    {"Fiji", "R9 Fury,R9 Fury X,R9 Nano,MI8"},
    {"Ellesmere", "RX 470,RX 480,RX 570,RX 580,RX 590,WX 7100,MI6"},
    {"Baffin", "RX 460,RX 550,RX 560"},
    {"gfx900", "RX Vega 56,RX Vega 64,WX 9100,MI25"},
    {"gfx906", "VII,MI50,MI60"},
    {"gfx908", "MI100"},
    {"gfx90a", "MI210,MI250,MI250X"},
    {"gfx942", "MI300A,MI300X,MI308X,MI325X"},
    {"gfx950", "MI350X,MI355X"},
    {"gfx1010", "RX 5600,RX 5700,W5700"},
    {"gfx1011", "V520"},
    {"gfx1012", "RX 5300,RX 5500,W5500"},
    {"gfx1030", "RX 6800,RX 6900,RX 6950,W6800,V620"},
    {"gfx1031", "RX 6700,RX 6750,RX 6700M,RX 6800M"},
    {"gfx1032", "RX 6600,RX 6650,RX 6600M,W6600"},
    {"gfx1033", "Steam Deck"},
    {"gfx1034", "RX 6400,RX 6500"},
    {"gfx1035", "660M,680M"},
    {"gfx1100", "RX 7900,W7800,W7900"},
    {"gfx1101", "RX 7700,RX 7800,W7700,V710"},
    {"gfx1102", "RX 7600,RX 7600M,RX 7600S,RX 7700S,W7500,W7600"},
    {"gfx1103", "740M,760M,780M"},
    {"gfx1150", "880M,890M"},
    {"gfx1151", "8050S,8060S"},
    {"gfx1152", "840M,860M"},
    {"gfx1200", "RX 9060"},
    {"gfx1201", "RX 9070,R9700"},
    {"sm_20", "GTX 470,GTX 480,GTX 570,GTX 580,C2050,M2090"},
    {"sm_30", "GTX 650,GTX 660,GTX 670,GTX 680,GTX 690,GTX 760,GTX 770,K10"},
    {"sm_35", "GTX 780,GTX Titan,GTX Titan Black,K20,K20c,K20m,K20X,K20Xm,K40,K40c,K40m"},
    {"sm_37", "K80"},
    {"sm_50", "GTX 750,M10"},
    {"sm_52", "GTX 950,GTX 960,GTX 970,GTX 980,GTX Titan X,M40,M60"},
    {"sm_53", "Jetson Nano,Jetson TX1"},
    {"sm_60", "P100,GP100"},
    {"sm_61",
     "GT 1030,GTX 1050,GTX 1060,GTX 1070,GTX 1080,Titan Xp,P4,P40,P2000,P4000,P5000,P6000"},
    {"sm_62", "Jetson TX2"},
    {"sm_70", "V100,V100S,GV100,Titan V"},
    {"sm_72", "Jetson Xavier,Jetson AGX Xavier,Jetson Xavier NX"},
    {"sm_75", "GTX 1630,GTX 1650,GTX 1660,RTX 2060,RTX 2070,RTX 2080,Titan RTX,T4,T1000,RTX 4000,"
              "RTX 5000,RTX 6000,RTX 8000"},
    {"sm_80", "A100,A800,A30"},
    {"sm_86", "RTX 3050,RTX 3060,RTX 3070,RTX 3080,RTX 3090,A2,A10,A10G,A16,A40,RTX A2000,"
              "RTX A4000,RTX A4500,RTX A5000,RTX A6000"},
    {"sm_87", "Jetson Orin,Jetson AGX Orin,Jetson Orin NX,Jetson Orin Nano"},
    {"sm_89", "RTX 4050,RTX 4060,RTX 4070,RTX 4080,RTX 4090,RTX 4090 D,L4,L20,L40,L40S,"
              "RTX 2000 Ada,RTX 4000 Ada,RTX 4500 Ada,RTX 5000 Ada,RTX 6000 Ada"},
    {"sm_90", "H100,H200,H800,H20,GH200"},
    {"sm_100", "B100,B200,GB200"},
    {"sm_103", "B300,GB300"},
    {"sm_110", "Jetson Thor,Jetson AGX Thor"},
    {"sm_120", "RTX 5050,RTX 5060,RTX 5070,RTX 5080,RTX 5090,RTX 4000 Blackwell,"
               "RTX 5000 Blackwell,RTX 6000 Blackwell,RTX PRO 4000,RTX PRO 5000,RTX PRO 6000"},
    {"sm_121", "GB10,DGX Spark"},
};

bool saysNothingOfTheChip(llvm::StringRef word) {
  return llvm::is_contained({"amd",      "ati",     "nvidia",     "radeon",  "geforce",
                             "instinct", "firepro", "tesla",      "quadro",  "graphics",
                             "gpu",      "laptop",  "generation", "edition", "workstation",
                             "server",   "sff",     "ai",         "pcie",    "nvl",
                             "tm",       "r"},
                            word) ||
         word.starts_with("sxm") || word.starts_with("hbm") ||
         (word.consume_back("gb") && !word.empty() && llvm::all_of(word, llvm::isDigit));
}

/// In lower case and without spaces: "rx7900xtx".
std::string keyOf(std::string_view name) {
  const std::string lower = llvm::StringRef(name).split(':').first.lower();
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(lower, words, " \t-_()");
  llvm::erase_if(words, saysNothingOfTheChip);
  // A "Radeon PRO W7900" has the word to spare, and an "RTX PRO 6000" has not.
  if (!words.empty() && words.front() == "pro")
    words.erase(words.begin());
  return llvm::join(words, "");
}

/// Each card, and also its bare number ("4090") where no other chip has that one.
std::map<std::string, std::string_view> makeIndex() {
  std::map<std::string, std::string_view> index;
  for (const Chip &chip : chips) {
    for (std::string_view card : split(chip.cards, ',')) {
      index[keyOf(card)] = chip.name;
      const auto [series, rest] = llvm::StringRef(card).split(' ');
      if (llvm::is_contained({"HD", "RX", "GTX", "RTX"}, series))
        if (const auto [entry, isNew] = index.emplace(keyOf(rest), chip.name); !isNew)
          entry->second = "";
    }
  }
  return index;
}

} // namespace

std::string_view chipOfCard(std::string_view name) {
  // Libraries hold thousands of modules, and each is asked about.
  if (name.empty() || name.starts_with("sm_") || name.starts_with("gfx"))
    return "";
  static const std::map<std::string, std::string_view> index = makeIndex();
  std::string key = keyOf(name);
  for (std::string_view ending : {"", "super", "ti", "xtx", "xt", "gre", "blackwell"}) {
    if (key.ends_with(ending))
      key.resize(key.size() - ending.size());
    if (const auto found = index.find(key); found != index.end())
      return found->second;
  }
  return "";
}

std::vector<std::string> cardNames() {
  std::vector<std::string> names;
  for (const Chip &chip : chips)
    for (std::string_view card : split(chip.cards, ','))
      names.emplace_back(card);
  return names;
}

} // namespace kloupe::formats
