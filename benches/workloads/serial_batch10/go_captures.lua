-- Plays random games of Go, where touching stones share one group that tracks its liberties until it is captured.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local SIZE = 13
local AROUND = {}
for point = 1, SIZE * SIZE do
    local found = {}
    if point % SIZE ~= 1 then found[#found + 1] = point - 1 end
    if point % SIZE ~= 0 then found[#found + 1] = point + 1 end
    if point > SIZE then found[#found + 1] = point - SIZE end
    if point <= SIZE * (SIZE - 1) then found[#found + 1] = point + SIZE end
    AROUND[point] = found
end

local function add_liberty(group, point)
    if not group.liberties[point] then group.liberties[point], group.free = true, group.free + 1 end
end

local function remove_liberty(group, point)
    if group.liberties[point] then group.liberties[point], group.free = nil, group.free - 1 end
end

local Board = {}
Board.__index = Board

function Board.new()
    local groups = {}
    for point = 1, SIZE * SIZE do groups[point] = false end
    return setmetatable({ groups = groups, captured = { 0, 0 } }, Board)
end

function Board:is_legal(point, player)
    if self.groups[point] then return false end
    for _, near in ipairs(AROUND[point]) do
        local group = self.groups[near]
        if not group or (group.player == player) == (group.free > 1) then return true end
    end
    return false
end

function Board:capture(group)
    self.captured[group.player] = self.captured[group.player] + #group.stones
    for _, stone in ipairs(group.stones) do self.groups[stone] = false end
    for _, stone in ipairs(group.stones) do
        for _, near in ipairs(AROUND[stone]) do
            if self.groups[near] then add_liberty(self.groups[near], stone) end
        end
    end
end

function Board:merge(a, b)
    if #a.stones < #b.stones then a, b = b, a end
    for _, stone in ipairs(b.stones) do
        self.groups[stone] = a
        a.stones[#a.stones + 1] = stone
    end
    for liberty in pairs(b.liberties) do add_liberty(a, liberty) end
end

function Board:play(point, player)
    local groups = self.groups
    groups[point] = { player = player, stones = { point }, liberties = {}, free = 0 }
    for _, near in ipairs(AROUND[point]) do
        local other = groups[near]
        if not other then
            add_liberty(groups[point], near)
        else
            remove_liberty(other, point)
            if other.player ~= player then
                if other.free == 0 then self:capture(other) end
            elseif other ~= groups[point] then
                self:merge(other, groups[point])
            end
        end
    end
end

local black_wins, captures, liberties = 0, 0, 0
for _ = 1, 1500 do
    local board, player = Board.new(), 1
    for _ = 1, 900 do
        local point = roll(SIZE * SIZE) + 1
        if board:is_legal(point, player) then
            board:play(point, player)
            player = 3 - player
        end
    end
    if board.captured[2] > board.captured[1] then black_wins = black_wins + 1 end
    captures = captures + board.captured[1] + board.captured[2]
    for point = 1, SIZE * SIZE do
        if board.groups[point] then liberties = liberties + board.groups[point].free end
    end
end
print(black_wins .. " " .. captures .. " " .. liberties)
