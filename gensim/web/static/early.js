// The answer that was built into the page is for the bare address. This runs before anything is drawn.
document.documentElement.classList.toggle("bare", location.search === "");
