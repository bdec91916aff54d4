local M = {}

--- The program that the user's configuration starts as the server.
---@return string
function M.program()
  local command = vim.lsp.config.gpulint.cmd
  return type(command) == 'table' and command[1] or 'gpulint'
end

--- Shows the kernels' summaries, which Neovim does not ask for by itself.
---@param client vim.lsp.Client
---@param buffer integer
function M.attach(client, buffer)
  local filetype = vim.bo[buffer].filetype
  -- Lenses are switched on for a whole buffer, so other servers' languages are left as they are.
  if filetype ~= 'opencl' and filetype ~= 'cuda' then
    return
  end
  if vim.lsp.codelens.enable then
    vim.lsp.codelens.enable(true, { bufnr = buffer })
    return
  end
  vim.api.nvim_create_autocmd({ 'CursorHold', 'DiagnosticChanged', 'InsertLeave' }, {
    group = vim.api.nvim_create_augroup('gpulint.lenses.' .. buffer, {}),
    buffer = buffer,
    callback = function()
      if not client:is_stopped() then
        ---@diagnostic disable-next-line: deprecated (Neovim 0.11 has nothing newer)
        vim.lsp.codelens.refresh({ bufnr = buffer })
      end
    end,
  })
end

return M
