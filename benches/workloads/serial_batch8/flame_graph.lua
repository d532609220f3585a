-- Merges a profiler's folded stack lines into call trees, and lays each tree out as the SVG boxes of a flame graph.
local seed = 2024
local function below(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local MODULES = { "render", "physics", "audio", "ai", "net", "ui" }
local VERBS = { "update", "draw", "load", "flush", "solve", "sort", "poll" }

local function record_profile()
  local lines, stack = {}, { "main" }
  for i = 1, 3000 do
    for _ = 1, math.min(below(4), #stack - 1) do stack[#stack] = nil end
    for _ = 1, math.min(below(4), 12 - #stack) do
      stack[#stack + 1] = MODULES[below(6) + 1] .. "::" .. VERBS[below(7) + 1]
    end
    lines[i] = table.concat(stack, ";") .. " " .. (1 + below(20)) .. "\n"
  end
  return table.concat(lines)
end

local function merge(text, own_time)
  local root = { samples = 0, callees = {} }
  for path, count in text:gmatch("(%S+) (%d+)\n") do
    local samples = tonumber(count)
    local frame, last = root, nil
    frame.samples = frame.samples + samples
    for name in path:gmatch("[^;]+") do
      local callee = frame.callees[name]
      if not callee then
        callee = { samples = 0, callees = {} }
        frame.callees[name] = callee
      end
      frame, last = callee, name
      frame.samples = frame.samples + samples
    end
    own_time[last] = (own_time[last] or 0) + samples
  end
  return root
end

local function draw(frame, x, depth, boxes)
  local names = {}
  for name in pairs(frame.callees) do names[#names + 1] = name end
  table.sort(names)
  for _, name in ipairs(names) do
    local callee = frame.callees[name]
    if callee.samples >= 10 then
      boxes[#boxes + 1] =
        string.format('<rect x="%d" y="%d" width="%d"><title>%s</title></rect>', x, depth * 16, callee.samples, name)
      draw(callee, x, depth + 1, boxes)
    end
    x = x + callee.samples
  end
end

local own_time, box_count, bytes = {}, 0, 0
for _ = 1, 80 do
  local boxes = {}
  draw(merge(record_profile(), own_time), 0, 0, boxes)
  box_count = box_count + #boxes
  bytes = bytes + #table.concat(boxes, "\n")
end
local hottest = 0
for _, samples in pairs(own_time) do hottest = math.max(hottest, samples) end
print(string.format("%d %d %d", box_count, bytes, hottest))
