# cmake -DOUTPUT=assets.c -P embed.cmake
# Writes the style sheet and the scripts of this folder as the arrays that assets.h declares.

function(embed name pattern)
  file(GLOB files "${CMAKE_CURRENT_LIST_DIR}/${pattern}")
  set(bytes "")
  foreach(path IN LISTS files)
    file(READ "${path}" hex HEX)
    string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
    string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," hex "${hex}")
    string(APPEND bytes "${hex}\n")
  endforeach()
  file(APPEND "${OUTPUT}" "const unsigned char ${name}[] = {\n${bytes}0};\n")
endfunction()

file(WRITE "${OUTPUT}" "#include \"reports/html/assets.h\"\n")
embed(plim_html_style "assets/*.css")
embed(plim_html_script "assets/*.js")
