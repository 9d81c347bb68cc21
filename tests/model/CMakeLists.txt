find_program(TENURE_SPIN spin)
if(NOT TENURE_SPIN OR CMAKE_CROSSCOMPILING)
  return()
endif()

function(add_model_test name outcome)
  add_test(NAME Model.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${ARGN})
  set_tests_properties(Model.${name} PROPERTIES LABELS model PASS_REGULAR_EXPRESSION ${outcome})
endfunction()

add_model_test(RelocationHolds "errors: 0")
foreach(step PIN CLAIM COPY_BEFORE_PUBLISHING WAIT_FOR_CLAIMER KEEP_PAGE HEAL_BY_SWAP)
  add_model_test(RelocationFailsWithout_${step} "assertion violated .*errors: 1" -DWITHOUT_${step})
endforeach()
