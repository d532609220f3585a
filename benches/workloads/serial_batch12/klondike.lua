-- Deals games of Klondike patience and plays each greedily, to find the deals that a beginner could win.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local push, pop = table.insert, table.remove
local Game = {}
Game.__index = Game

function Game:send_home(card)
    if self.homes[card.suit] ~= card.rank - 1 then return false end
    self.homes[card.suit] = card.rank
    return true
end

function Game:place_for(card)
    for _, pile in ipairs(self.piles) do
        local top = pile.shown[#pile.shown]
        if not top then
            if card.rank == 13 then return pile end
        elseif top.rank == card.rank + 1 and top.suit % 2 ~= card.suit % 2 then
            return pile
        end
    end
end

function Game:move_from(pile)
    local shown = pile.shown
    if #shown == 0 then return false end
    if self:send_home(shown[#shown]) then
        pop(shown)
    else
        if #pile.hidden == 0 and shown[1].rank == 13 then return false end
        local to = self:place_for(shown[1])
        if not to then return false end
        for _, card in ipairs(shown) do push(to.shown, card) end
        pile.shown = {}
    end
    if #pile.shown == 0 and #pile.hidden > 0 then push(pile.shown, pop(pile.hidden)) end
    return true
end

function Game:move()
    for _, pile in ipairs(self.piles) do
        if self:move_from(pile) then return true end
    end
    local card = self.waste[#self.waste]
    if not card then return false end
    if not self:send_home(card) then
        local to = self:place_for(card)
        if not to then return false end
        push(to.shown, card)
    end
    pop(self.waste)
    return true
end

local wins, moves = 0, 0
for _ = 1, 6000 do
    local stock = {}
    for n = 0, 51 do stock[n + 1] = { rank = n % 13 + 1, suit = math.floor(n / 13) + 1 } end
    for i = 52, 2, -1 do
        local j = roll(i) + 1
        stock[i], stock[j] = stock[j], stock[i]
    end
    local game = setmetatable({ piles = {}, waste = {}, homes = { 0, 0, 0, 0 } }, Game)
    for i = 1, 7 do
        local hidden = {}
        for k = 1, i - 1 do hidden[k] = pop(stock) end
        game.piles[i] = { hidden = hidden, shown = { pop(stock) } }
    end
    for _ = 1, 3 do
        while true do
            while game:move() do moves = moves + 1 end
            if #stock == 0 then break end
            push(game.waste, pop(stock))
        end
        while #game.waste > 0 do push(stock, pop(game.waste)) end
    end
    if game.homes[1] + game.homes[2] + game.homes[3] + game.homes[4] == 52 then wins = wins + 1 end
end
print(wins .. " " .. moves)
