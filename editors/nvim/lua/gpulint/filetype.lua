local M = {}

--- Common Lisp also uses `.cl`. Its first line is a comment or a form, which C's never looks like.
---@param buffer integer?
---@return string
function M.of_cl_file(buffer)
  local lines = buffer and buffer >= 0 and vim.api.nvim_buf_get_lines(buffer, 0, 50, false) or {}
  local start = vim.trim(table.concat(lines, '\n'))
  return (start:find('^[;(]') or start:find('^#[|+-]')) and 'lisp' or 'opencl'
end

return M
