pkg_check_modules(GRAPHVIZ REQUIRED IMPORTED_TARGET libgvc)

kloupe_room(render USES analysis LIBRARIES kloupe::llvm PkgConfig::GRAPHVIZ)

# Embeds files of report/page, joined in the given order.
function(kloupe_embed_page name)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/report/page/ OUTPUT_VARIABLE files)
  set(joined ${CMAKE_CURRENT_BINARY_DIR}/${name}.txt)
  add_custom_command(OUTPUT ${joined} COMMAND ${CMAKE_COMMAND} -E cat ${files} > ${joined} DEPENDS ${files})
  kloupe_embed(kloupe_render ${name} ${joined})
endfunction()

kloupe_embed_page(reportPage page.html)
kloupe_embed_page(reportStyles page.css panes.css heat.css)
kloupe_embed_page(reportScripts dom.js address.js layout.js header.js short_names.js function_list.js
                  source_pane.js code_pane.js finder.js pressure_pane.js graph_view.js wrap_graph.js
                  graph_pane.js treemap_pane.js access_picture.js heat_pane.js viewer.js main.js)
