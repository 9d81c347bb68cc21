find_file(TENURE_CHART_JS NAMES chart.umd.min.js chart.umd.js chart.min.js
  PATHS /usr/share/javascript/chart.js REQUIRED NO_CMAKE_FIND_ROOT_PATH
  DOC "Chart.js 3 or 4 as one script, such as that of Debian's libjs-chart.js")

# The page is put together here, and compiled into the command.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  page.html page.css flame.js page.js ${TENURE_CHART_JS})
file(READ page.html page_html)
file(READ page.css page_css)
file(READ flame.js flame_js)
file(READ page.js page_js)
file(READ ${TENURE_CHART_JS} chart_js)
string(CONFIGURE "${page_html}" page @ONLY)
configure_file(page_template.cpp.in page_template.cpp @ONLY)
target_sources(tenure-tool PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_template.cpp)
