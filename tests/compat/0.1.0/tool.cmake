# Command lines that a script written for this release may hold.

cmake_minimum_required(VERSION 3.22)
set(files ${CMAKE_CURRENT_LIST_DIR}/files)

# The tool must end with `status`, and its standard output match `pattern`.
function(expect status pattern)
  execute_process(COMMAND ${TOOL} ${ARGN}
    RESULT_VARIABLE result OUTPUT_VARIABLE output ERROR_VARIABLE errors)
  if(NOT result EQUAL status OR NOT output MATCHES "${pattern}")
    message(SEND_ERROR
      "${ARGN}\nwas to give ${status} and '${pattern}', but gave ${result}:\n${output}${errors}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

# The last output must have `wanted` at the path that follows.
function(expect_json wanted)
  string(JSON value GET "${output}" ${ARGN})
  if(NOT value STREQUAL wanted)
    message(SEND_ERROR "${ARGN} is ${value}, not ${wanted}")
  endif()
endfunction()

file(REMOVE_RECURSE y.npz steps.pbtxt dense dense.dot timeline.json)
# The layout of printed numbers may change.
set(gap "[^0-9]+")
set(dense_of_x "7\\.5${gap}6\\.5${gap}2\\.5${gap}6\\.5")

expect(0 "^unified [0-9]+\\.[0-9]+\\.[0-9]+" --version)
expect(2 "^$" run --no-such-flag)
expect(1 "^$" run no-such-file.pb)
expect(0 transpose_a ops MatMul)
expect(0 "CPU:0" devices)

expect(0 ${dense_of_x} run ${files}/dense.pb --input x=${files}/x.npy --threads 1 --device CPU:0)
expect(0 ${dense_of_x} run ${files}/dense.pbtxt -i "x=${files}/arrays.npz[x]")
expect(0 "2\\.5${gap}1\\.5" run ${files}/model --tags serve --output scores
  --input [=[words=["dog","cat"]]=])
expect(0 "8${gap}111" run ${files}/model -s steps -i "starts=[6,27]"
  --max-run-time 10m --max-memory-bytes 1G)
expect(0 "^$" run ${files}/dense.pb --random-inputs --shape x=3,2 --seed 1 --save y.npz)
expect(0 "" inspect y.npz --json)
expect_json(y tensors 0 name)
expect_json(3 tensors 0 shape 0)

expect(0 "" export ${files}/model --signature steps --freeze --inline --out steps.pbtxt)
expect(0 "8${gap}111" run steps.pbtxt -i "starts=[6,27]")
expect(0 "" export ${files}/dense_function.pb -o dense/)
expect(0 ${dense_of_x} run dense --input ${files}/x.npy)
expect(0 "" export dense -o dense.dot --boxes 10)

expect(0 "" check ${files}/dense.pb --input x=${files}/x.npy)
expect(0 "" bench ${files}/dense.pb --seconds 0 --steps 1 --trace timeline.json)
expect(0 "float32" inspect ${files}/dense.pb --plan)
expect(0 "" inspect ${files}/model --json)
expect_json(SavedModel format)
expect_json(serve graphs 0 tags 0)
expect_json(serving_default graphs 0 signatures 0 name)
expect_json(words graphs 0 signatures 0 inputs 0 name)
expect_json(string graphs 0 signatures 0 inputs 0 dtype)
expect_json(3 graphs 0 variables 1 shape 0)
