# Puts the page's style and scripts into Page.html, and that into a header as
# two strings: what comes before the data, and what comes after.
function(embed_page)
  foreach(part IN ITEMS Page.html Page.css Page.js PageModules.js
                        PageLayout.js PageGraph.js PageTimeline.js)
    file(READ ${part} ${part})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${part})
  endforeach()
  set(data [[)page";
inline constexpr char pageEnd[] = R"page(]])
  string(CONFIGURE "${Page.html}" page @ONLY)
  file(CONFIGURE OUTPUT PageSource.h @ONLY CONTENT [[
inline constexpr char pageStart[] = R"page(@page@)page";
]])
endfunction()

embed_page()
target_sources(stagecut PRIVATE Page.cpp)
