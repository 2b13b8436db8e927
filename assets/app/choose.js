// In a file to send: show the maps of whatever the menus choose.
export default ({ sources, data, words }) => {
  const menus = [...document.querySelectorAll("select")];
  const show = () => {
    const chosen = menus.reduce((index, menu) => index * menu.length + menu.selectedIndex, 0);
    sources.forEach((map, i) => map.forEach((source, j) => { source.data = data[chosen][i][j]; }));
    const { headings, ...others } = words[chosen];
    for (const [id, html] of Object.entries(others)) document.getElementById(id).innerHTML = html;
    document.querySelectorAll(".heading").forEach((heading, i) => { heading.innerHTML = headings[i]; });
  };
  for (const menu of menus) Object.assign(menu, { onchange: show, disabled: false });
  show();
};
