export function pageCount(rows, size) {
  return Math.ceil(rows.length / size);
}

export function pageOf(rows, size, page) {
  return rows.slice((page - 1) * size, page * size);
}
