#include "render/graph/dot.h"

#include "support/terminal.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace kloupe::render {
namespace {

using RowKind = Picture::RowKind;
using NodeKind = Picture::NodeKind;

/// At 10 points a character is a whole number of the pixels in which Graphviz measures text. At
/// other sizes, long lines run out of their nodes in SVG.
constexpr std::string_view codeFont = "DejaVu Sans Mono,Menlo,Consolas,monospace";
constexpr std::string_view textFont = "DejaVu Sans,Helvetica,Arial,sans-serif";
constexpr std::string_view ink = "#1f2937";
constexpr std::string_view faint = "#64748b";
/// Bounds the rounds of crossing reduction and of placement, which otherwise take most of the time.
constexpr std::string_view layoutEffort = "mclimit=0.5, nslimit=12";

struct Colours {
  std::string_view text;
  std::string_view fill;
};

Colours coloursOf(RowKind kind) {
  constexpr std::array<Colours, 10> byKind{{{ink, "#ffffff"},
                                            {"#15803d", "#ffffff"},
                                            {faint, "#ffffff"},
                                            {"#1e40af", "#e8f1ff"},
                                            {"#854d0e", "#fde68a"},
                                            {"#6b21a8", "#f6edff"},
                                            {"#166534", "#dcfce7"},
                                            {"#9f1239", "#ffe0e5"},
                                            {"#86198f", "#fae8ff"},
                                            {"#9a3412", "#ffedd5"}}};
  return byKind.at(static_cast<size_t>(kind));
}

Colours coloursOf(NodeKind kind) {
  constexpr std::array<Colours, 5> byKind{{{ink, "#e2e8f0"},
                                           {"#ffffff", "#1e3a8a"},
                                           {"#ffffff", "#475569"},
                                           {"#4c1d95", "#ddd6fe"},
                                           {faint, "#f8fafc"}}};
  return byKind.at(static_cast<size_t>(kind));
}

std::string_view colourOf(EdgeKind kind) {
  constexpr std::array<std::string_view, 4> byKind{"#475569", "#0d9488", "#94a3b8", "#7c3aed"};
  return byKind.at(static_cast<size_t>(kind));
}

/// For an HTML-like label. Graphviz expands \N and the like even there, its XML parser takes a
/// final ] for the start of ]]>, and XML has no U+FFFE or U+FFFF.
std::string escaped(std::string_view text) {
  std::string result;
  for (char character : printable(text)) {
    if (std::string_view("&<>\"]").find(character) != std::string_view::npos)
      result += fmt::format("&#{};", int{character});
    else if (character == '\\')
      result += "\\\\";
    else
      result += character == '\t' ? ' ' : character;
    if (result.ends_with("\xEF\xBF\xBE") || result.ends_with("\xEF\xBF\xBF"))
      result.back() = '\xBD';
  }
  return result.empty() ? " " : result;
}

std::string coloured(std::string_view colour, std::string_view markup) {
  return fmt::format(R"(<font color="{}">{}</font>)", colour, markup);
}

/// Rows on the same ground share a cell, since each cell costs Graphviz time.
std::string rowCells(std::span<const Picture::Row> rows) {
  std::string cells;
  for (size_t index = 0; index < rows.size();) {
    std::string_view fill = coloursOf(rows[index].kind).fill;
    cells += fmt::format("\n      "
                         R"(<tr><td colspan="2" align="left" balign="left" bgcolor="{}">)",
                         fill);
    for (; index < rows.size() && coloursOf(rows[index].kind).fill == fill; ++index)
      cells += coloured(coloursOf(rows[index].kind).text, escaped(rows[index].text)) + "<br/>";
    cells += "</td></tr>";
  }
  return cells;
}

std::string nodeAttributes(const Picture::Node &node) {
  Colours head = coloursOf(node.kind);
  return fmt::format(
      R"(label=<<table border="1" color="#94a3b8" bgcolor="#ffffff"{} cellborder="0" )"
      R"(cellspacing="0" cellpadding="3"><tr><td align="left" bgcolor="{}">{}</td>)"
      R"(<td port="top" align="right" bgcolor="{}">{}</td></tr>{}</table>>)",
      node.kind == NodeKind::Absent ? R"( style="dashed")" : "", head.fill,
      coloured(head.text, "<b>" + escaped(node.title) + "</b>"), head.fill,
      coloured(head.text, escaped(node.remark)), rowCells(node.rows));
}

std::string boxAttributes(const Picture::Box &box) {
  constexpr std::array fills{"#f7f5ff", "#efeaff", "#e6dfff"};
  // Two short lines stay clear of the edge that enters the loop.
  std::string title = escaped(box.title) + R"(<br align="left"/>)";
  if (size_t comma = title.find(", "); comma != std::string::npos)
    title.replace(comma, 2, R"(<br align="left"/>)");
  return fmt::format(R"(label=<{}>, labeljust=l, fontsize=10, fontcolor="{}", color="{}", )"
                     R"(fillcolor="{}", style="rounded,filled{}", margin=12)",
                     title, box.irreducible ? "#c2410c" : "#6d28d9",
                     box.irreducible ? "#ea580c" : "#b9a7f5",
                     box.irreducible ? "#fff4ea" : fills.at((box.depth - 1) % fills.size()),
                     box.irreducible ? ",dashed" : "");
}

std::string edgeAttributes(const Edge &edge) {
  // A self-loop goes from the branch at the bottom to the title, not to whatever is halfway down.
  std::string_view route = edge.from == edge.to ? R"(, tailport=se, headport="top:e")"
                           : edge.upward        ? ", dir=back"
                                                : "";
  return fmt::format(R"(color="{}"{}{})", colourOf(edge.kind), route,
                     edge.kind == EdgeKind::Back          ? ", penwidth=2"
                     : edge.kind == EdgeKind::FallThrough ? ", style=dashed"
                                                          : "");
}

/// What differs between a styled graph and a skeleton.
struct Dressing {
  std::string prefix; ///< Of every name.
  std::function<std::string(uint32_t node)> name;
  std::function<std::string(uint32_t node)> node;
  std::function<std::string(uint32_t box)> box;
  std::function<std::string(uint32_t edge)> edge;
};

void writeBox(std::string &dot, const Picture &picture, const Dressing &dressing, uint32_t box) {
  for (uint32_t node = 0; node < picture.nodes.size(); ++node)
    if (picture.nodes[node].box == box)
      dot += fmt::format("    {} [{}];\n", dressing.name(node), dressing.node(node));
  for (uint32_t inner = 0; inner < picture.boxes.size(); ++inner) {
    if (picture.boxes[inner].parent != box)
      continue;
    dot += fmt::format("  subgraph cluster_{}{} {{\n    graph [{}];\n", dressing.prefix, inner,
                       dressing.box(inner));
    writeBox(dot, picture, dressing, inner);
    dot += "  }\n";
  }
}

/// An upward edge is written from its target to its source, so that Graphviz ranks as we did.
void writeBody(std::string &dot, const Picture &picture, const Dressing &dressing) {
  writeBox(dot, picture, dressing, Picture::noBox);
  for (uint32_t index = 0; index < picture.edges.size(); ++index)
    if (const Edge &edge = picture.edges[index]; edge.drawn)
      dot += fmt::format("    {} -> {} [{}];\n", dressing.name(edge.upward ? edge.to : edge.from),
                         dressing.name(edge.upward ? edge.from : edge.to), dressing.edge(index));
}

void writeStyledBody(std::string &dot, const Picture &picture, const std::string &prefix) {
  writeBody(dot, picture,
            {prefix, [&](uint32_t node) { return prefix + picture.nodes[node].name; },
             [&](uint32_t node) { return nodeAttributes(picture.nodes[node]); },
             [&](uint32_t box) { return boxAttributes(picture.boxes[box]); },
             [&](uint32_t edge) { return edgeAttributes(picture.edges[edge]); }});
}

std::string lineOfLabel(std::string_view markup) {
  return fmt::format(R"(<tr><td align="left">{}</td></tr>)", markup);
}

std::string heading(const Picture &picture) {
  std::string rows =
      lineOfLabel(R"(<font point-size="15"><b>)" + escaped(picture.title) + "</b></font>");
  for (const std::string &caption : picture.captions)
    rows += lineOfLabel(coloured(faint, escaped(caption)));
  if (!picture.folded.empty())
    rows += lineOfLabel(coloured("#6d28d9", escaped("Folded: " + picture.folded)));
  return rows;
}

/// Explains the kinds of edge and row that occur.
std::string legend(std::span<const Picture> pictures) {
  std::string cells;
  for (auto [kind, text] : {std::pair{EdgeKind::Taken, "── taken"},
                            {EdgeKind::FallThrough, "╌╌ falls through"},
                            {EdgeKind::Back, "━━ back edge"}})
    if (std::ranges::any_of(pictures, [wanted = kind](const Picture &picture) {
          return std::ranges::count(picture.edges, wanted, &Edge::kind) > 0;
        }))
      cells += coloured(colourOf(kind), fmt::format("{}    ", text));
  for (auto [kind, text] : {std::pair{RowKind::Memory, "memory"},
                            {RowKind::Barrier, "barrier"},
                            {RowKind::Call, "call"},
                            {RowKind::Matrix, "matrix"},
                            {RowKind::Spill, "spill or stack"}}) {
    auto hasRow = [wanted = kind](const Picture::Node &node) {
      return std::ranges::count(node.rows, wanted, &Picture::Row::kind) > 0;
    };
    if (std::ranges::any_of(
            pictures, [&](const Picture &each) { return std::ranges::any_of(each.nodes, hasRow); }))
      cells += coloured(coloursOf(kind).fill, "██") +
               coloured(coloursOf(kind).text, fmt::format("\u00a0{}    ", text));
  }
  return cells.empty() ? cells : lineOfLabel(cells);
}

std::string label(const std::string &rows) {
  if (rows.empty())
    return R"(label="")";
  return fmt::format(R"(label=<<table border="0" cellspacing="0" cellpadding="1">{}</table>>)",
                     rows);
}

} // namespace

std::string styledDot(std::span<const Picture> pictures) {
  bool alone = pictures.size() == 1;
  std::string dot = fmt::format(
      "digraph kloupe {{\n"
      "  graph [fontname=\"{}\", fontsize=10, fontcolor=\"{}\", labelloc=t, labeljust=l, pad=0.25, "
      "nodesep=0.35, ranksep=0.4, {}{}];\n"
      "  graph [{}];\n"
      "  node [shape=plain, fontname=\"{}\", fontsize=10];\n"
      "  edge [arrowsize=0.7, penwidth=1.3];\n",
      textFont, ink, layoutEffort, alone ? "" : ", pack=16, packmode=\"array_tu\"",
      label((alone ? heading(pictures[0]) : "") + legend(pictures)), codeFont);
  if (alone)
    writeStyledBody(dot, pictures[0], "");
  for (size_t index = 0; !alone && index < pictures.size(); ++index) {
    dot += fmt::format("  subgraph cluster_f{} {{\n"
                       "    graph [{}, style=rounded, color=\"#cbd5e1\", margin=16];\n",
                       index, label(heading(pictures[index])));
    writeStyledBody(dot, pictures[index], fmt::format("f{}_", index));
    dot += "  }\n";
  }
  return dot + "}\n";
}

std::string skeletonDot(const Picture &picture, std::span<const Size> sizes) {
  constexpr double pointsPerInch = 72;
  std::string dot = fmt::format("digraph kloupe {{\n"
                                "  graph [nodesep=0.35, ranksep=0.45, {}];\n"
                                "  node [shape=box, fixedsize=true, label=\"\"];\n"
                                "  edge [dir=none];\n",
                                layoutEffort);
  writeBody(dot, picture,
            {"", [](uint32_t node) { return fmt::format("n{}", node); },
             [&](uint32_t node) {
               return fmt::format("width={:.3f}, height={:.3f}", sizes[node].width / pointsPerInch,
                                  sizes[node].height / pointsPerInch);
             },
             [](uint32_t) { return R"(margin=12, label=" ", fontsize=9)"; },
             [](uint32_t edge) { return fmt::format("id={}", edge); }});
  return dot + "}\n";
}

} // namespace kloupe::render
