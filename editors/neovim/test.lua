-- Drives `abreast lsp` through a real Neovim, with the configuration beside this file. `abreast` must be on the PATH.
--
--     nvim --headless --clean -l editors/neovim/test.lua

vim.cmd("filetype plugin on")
dofile(vim.fs.joinpath(vim.fs.dirname(arg[0]), "abreast.lua"))

local folder = vim.fn.tempname()
vim.fn.mkdir(folder, "p")
vim.fn.writefile({ "{}" }, folder .. "/abreast.json")
vim.fn.writefile({ "class Ship {\r", "    int fuel;\r", "    void refuel() { fuel = 100; }\r", "}\r" }, folder .. "/ship.ab")
vim.fn.writefile({ 'import "ship.ab";', "Ship ship;", 'print("größe 😀", ship.fuel, fule);' }, folder .. "/main.ab")

local function wait(what, is_done)
  assert(vim.wait(60000, is_done, 10), "waited in vain for " .. what)
end

local function same(found, wanted)
  assert(vim.deep_equal(found, wanted), vim.inspect(found) .. " is not " .. vim.inspect(wanted))
end

local function line(buffer, number)
  return vim.api.nvim_buf_get_lines(buffer, number - 1, number, true)[1]
end

vim.cmd.edit(folder .. "/main.ab")
local main = vim.api.nvim_get_current_buf()

wait("a diagnostic", function() return #vim.diagnostic.get(main) > 0 end)
local diagnostic = vim.diagnostic.get(main)[1]
same({ diagnostic.code, line(main, 3):sub(diagnostic.col + 1, diagnostic.end_col) }, { "unknown-name", "fule" })

vim.api.nvim_buf_set_text(main, 2, diagnostic.col, 2, diagnostic.end_col, { "1" })
wait("the diagnostic to go", function() return #vim.diagnostic.get(main) == 0 end)

vim.api.nvim_buf_set_lines(main, 3, 3, true, { "ship." })
local place = { textDocument = { uri = vim.uri_from_bufnr(main) }, position = { line = 3, character = 5 } }
local _, answer = next(vim.lsp.buf_request_sync(main, "textDocument/completion", place, 60000))
same(vim.tbl_map(function(item) return item.label end, answer.result), { "fuel", "refuel" })
vim.api.nvim_buf_set_lines(main, 3, 4, true, { "ship.refuel();" })

vim.api.nvim_win_set_cursor(0, { 3, (line(main, 3):find("fuel")) })
vim.lsp.buf.rename("energy")
wait("the rename", function() return line(main, 3):find("energy") ~= nil end)
same(line(main, 3), 'print("größe 😀", ship.energy, 1);')
local ship = vim.fn.bufnr(folder .. "/ship.ab")
same({ line(ship, 2), line(ship, 3) }, { "    int energy;", "    void refuel() { energy = 100; }" })

print("Neovim showed a diagnostic, completed a member and renamed across two files.")
