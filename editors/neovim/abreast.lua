-- Abreast for Neovim 0.11 or later. Copy this file to ~/.config/nvim/plugin/.

vim.filetype.add({ extension = { ab = "abreast" } })

vim.api.nvim_create_autocmd("FileType", {
  pattern = "abreast",
  callback = function(event)
    local options = vim.bo[event.buf]
    options.commentstring = "// %s"
    options.expandtab = true
    options.shiftwidth = 4
    options.cindent = true
    -- Abreast reads like C++. This waits until Neovim has made its own choice of syntax.
    vim.schedule(function()
      if vim.api.nvim_buf_is_valid(event.buf) then
        options.syntax = "cpp"
      end
    end)
  end,
})

vim.lsp.config("abreast", {
  cmd = { "abreast", "lsp" },
  filetypes = { "abreast" },
  root_markers = { "abreast.json", ".git" },
})
vim.lsp.enable("abreast")

-- The debugger needs the plugin nvim-dap.
local has_dap, dap = pcall(require, "dap")
if has_dap then
  dap.adapters.abreast = { type = "executable", command = "abreast", args = { "debug" } }
  dap.configurations.abreast = { { type = "abreast", request = "launch", name = "Run this script", program = "${file}" } }
end
