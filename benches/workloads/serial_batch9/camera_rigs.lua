-- Moves cameras after their actors, each through its own stack of following, framing, shaking and fencing stages.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local abs, min, max, sin = math.abs, math.min, math.max, math.sin

local function class()
    local methods = {}
    methods.__index = methods
    function methods.new(fields) return setmetatable(fields, methods) end
    return methods
end

local Follow, Frame, Shake, Fence = class(), class(), class(), class()

function Follow:adjust(view, dt)
    local actor = self.actor
    self.vx = self.vx + ((actor.x + actor.vx * 0.4 - view.x) * self.stiffness - self.vx * 8) * dt
    self.vy = self.vy + ((actor.y + actor.vy * 0.4 - view.y) * self.stiffness - self.vy * 8) * dt
    view.x = view.x + self.vx * dt
    view.y = view.y + self.vy * dt
end

function Frame:adjust(view, dt)
    local reach = 10
    for _, actor in ipairs(self.group) do reach = max(reach, abs(actor.x - view.x), abs(actor.y - view.y)) end
    view.zoom = view.zoom + (100 / reach - view.zoom) * 2 * dt
end

function Shake:adjust(view, dt)
    self.phase = self.phase + 30 * dt
    local trauma = self.actor.trauma
    if trauma > 0 then view.x = view.x + sin(self.phase) * trauma * trauma end
end

function Fence:adjust(view)
    view.x = min(max(view.x, -self.half), self.half)
    view.y = min(max(view.y, -self.half), self.half)
end

local actors, cameras = {}, {}
for i = 1, 100 do actors[i] = { x = roll(200) - 100, y = roll(200) - 100, vx = 0, vy = 0, trauma = 0 } end
for i = 1, 200 do
    local star = actors[roll(100) + 1]
    local stages = { Follow.new({ actor = star, stiffness = 10 + roll(20), vx = 0, vy = 0 }) }
    if roll(2) == 0 then
        local group = {}
        for k = 1, 2 + roll(4) do group[k] = actors[roll(100) + 1] end
        stages[#stages + 1] = Frame.new({ group = group })
    end
    if roll(3) > 0 then stages[#stages + 1] = Shake.new({ actor = star, phase = 0 }) end
    if roll(2) == 0 then stages[#stages + 1] = Fence.new({ half = 40 + roll(60) }) end
    cameras[i] = { view = { x = 0, y = 0, zoom = 1 }, stages = stages }
end

local DT, total = 1 / 60, 0
for _ = 1, 40000 do
    local struck = actors[roll(100) + 1]
    struck.vx = roll(21) - 10 - struck.x / 20
    struck.vy = roll(21) - 10 - struck.y / 20
    struck.trauma = 1
    for _, actor in ipairs(actors) do
        actor.x = actor.x + actor.vx * DT
        actor.y = actor.y + actor.vy * DT
        actor.trauma = max(0, actor.trauma - 2 * DT)
    end
    for _, camera in ipairs(cameras) do
        local view = camera.view
        for _, stage in ipairs(camera.stages) do stage:adjust(view, DT) end
        total = total + abs(view.x - view.y) * view.zoom
    end
end
print(string.format("%.0f", total / 100))
