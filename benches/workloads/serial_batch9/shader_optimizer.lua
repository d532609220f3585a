-- Optimizes the node graphs of shaders by folding constants, sharing equal nodes and dropping dead ones.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local min, max = math.min, math.max
local ADD, MULTIPLY, LEAST = 0, 1, 2
local INPUTS = { "time", "depth", "uv.x", "uv.y", "normal.z", "tint" }

local function random_node(before)
    local kind = before < 4 and roll(2) or roll(6)
    if kind == 0 then return { kind = "constant", value = roll(4) } end
    if kind == 1 then return { kind = "input", name = INPUTS[roll(6) + 1] } end
    local reach = min(before, 8)
    return { kind = "binary", op = roll(3), left = before - roll(reach), right = before - roll(reach) }
end

local function apply(op, a, b)
    if op == ADD then return (a + b) % 256 end
    if op == MULTIPLY then return a * b % 256 end
    return min(a, b)
end

local function key_of(node)
    if node.kind == "binary" then return ((node.op + 1) * 512 + node.left) * 512 + node.right end
    return node.value or node.name
end

local Builder = {}
Builder.__index = Builder

function Builder:intern(node)
    local key = key_of(node)
    local id = self.known[key]
    if id then return id end
    id = #self.nodes + 1
    self.nodes[id], self.known[key] = node, id
    return id
end

function Builder:combine(op, left, right)
    local a, b = self.nodes[left].value, self.nodes[right].value
    if a and b then return self:intern({ kind = "constant", value = apply(op, a, b) }) end
    if op == LEAST then
        if left == right then return left end
    else
        local neutral = op == ADD and 0 or 1
        if a == neutral then return right end
        if b == neutral then return left end
    end
    return self:intern({ kind = "binary", op = op, left = min(left, right), right = max(left, right) })
end

local kept, checksum = 0, 0
for _ = 1, 6000 do
    local graph = {}
    for i = 1, 300 do graph[i] = random_node(i - 1) end
    local builder = setmetatable({ nodes = {}, known = {} }, Builder)
    local renamed = {}
    for i, node in ipairs(graph) do
        if node.kind == "binary" then
            renamed[i] = builder:combine(node.op, renamed[node.left], renamed[node.right])
        else
            renamed[i] = builder:intern(node)
        end
    end
    local is_live = {}
    for i = 297, 300 do is_live[renamed[i]] = true end
    for id = #builder.nodes, 1, -1 do
        if is_live[id] then
            local node, cost = builder.nodes[id], 0
            if node.kind == "constant" then
                cost = node.value
            elseif node.kind == "input" then
                cost = #node.name
            else
                is_live[node.left], is_live[node.right] = true, true
                cost = node.left + node.right - 2
            end
            kept = kept + 1
            checksum = (checksum * 31 + cost) % 1000000007
        end
    end
end
print(kept .. " " .. checksum)
