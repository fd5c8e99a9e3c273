"use strict";(()=>{function y(o,t={},...e){let s=document.createElement(o);for(let[n,i]of Object.entries(t))s.setAttribute(n,i);return S(s,...e)}function S(o,...t){return o.replaceChildren(...t.filter(e=>!!e)),o}function v(o,...t){return y("div",{class:o},...t)}function M(o,...t){return y("span",{class:o},...t)}function I(o,t,e=""){let s=y("button",e?{title:e,"aria-label":e}:{},o);return s.onclick=n=>{n.stopPropagation(),t()},s}function H(o,t,e){let s=t.map(i=>y("option",{},i)),n=y("select",{"aria-label":o,title:o},...s);return n.onchange=()=>e(n.selectedIndex),n}function D(o,t){o.addEventListener("keydown",e=>{let s=e.ctrlKey||e.metaKey||e.altKey,n=e.shiftKey&&e.key==="Enter";s||n||!Object.hasOwn(t,e.key)||(e.preventDefault(),e.stopPropagation(),t[e.key]())})}function pt(o){return(4278190080|(o&255)<<16|o&65280|o>>16)>>>0}var Qt=[29362,15113984,40563,13983232,13400487,5682409,15787074,6253434],At=Qt.map(pt),[te,St,Mt,ee,Lt,se]=At;function ne(o,t,e){let s=n=>Math.round((o>>n&255)*(1-e)+(t>>n&255)*e)<<n;return(4278190080|s(0)|s(8)|s(16))>>>0}function dt(o){return .3*(o&255)+.59*(o>>8&255)+.11*(o>>16&255)<120}var V=(r=>(r[r.None=0]="None",r[r.Waiting=1]="Waiting",r[r.PaleRead=2]="PaleRead",r[r.PaleWrite=3]="PaleWrite",r[r.Active=4]="Active",r[r.Read=5]="Read",r[r.Write=6]="Write",r[r.Fault=7]="Fault",r))(V||{}),J=32,mt=class{constructor(t){this.isDark=t;[this.ink,this.muted]=t?["#fff","#aab3bd"]:["#1c2128","#59636e"],this.paper=pt(t?1315860:16777215);let e=(a,r)=>ne(this.paper,a,r),s=pt(t?11845580:4016732),n=(a,r)=>Array.from({length:J},(c,p)=>e(s,a+(r-a)*p/J));[this.ramp,this.faded,this.blank]=[n(.13,.75),n(.12,.3),e(s,.055)];let i=t?se:te,l=[Mt,i,St].map(a=>e(a,.42));this.marks=[0,...l,Mt,i,St,ee],[this.hues,this.paleHues]=[.8,.4].map(a=>At.map(r=>e(r,a)))}isDark;ink;muted;paper;ramp;faded;marks;hues;paleHues;blank};function tt(o){let[t,e,s]=(getComputedStyle(o).color.match(/[\d.]+/g)??[]).map(Number);return new mt(!dt(s<<16|e<<8|t))}var Ct=19,et=10,ie=110,re=40,oe=.62,st=class{constructor(t){this.host=t;this.theme=tt(t),new ResizeObserver(()=>this.fit()).observe(this.shelf),this.root.ontransitionend=this.root.onanimationend=()=>{tt(t).isDark!==this.theme.isDark&&this.repaint()}}host;shelf=v("shelf");root=v("frame");theme;sheets=[];tip=v("tip");look;room="";build([t,...e],s,...n){let i=r=>()=>{for(let c of this.sheets)c.zoom(r)},l=()=>document.fullscreenElement?document.exitFullscreen():this.host.requestFullscreen(),a=v("bar",v("title",y("b",{},t),...e.map(r=>M("muted",` ${r}`))),...s,I("\u2212",i(.625),"Zoom out"),I("+",i(1.6),"Zoom in. Ctrl and the wheel zoom one array, and dragging pans it"),document.fullscreenEnabled&&I("\u2922",l,"Full screen"));S(this.root,a,...n,this.tip)}show(t){this.sheets=t;for(let e of t)e.heading.onclick=()=>this.toggle(e);S(this.shelf,...t.map(e=>e.root)),this.room="",this.fit()}paint(t){this.look=t;let e=new Map;for(let s of this.sheets){let n=e.get(s.tensor)??t(s.tensor);e.set(s.tensor,n),s.paint(n,this.theme)}}reveal(t,e){let s=this.sheets.find(l=>l.tensor===t&&!l.root.hidden),[n,i]=[s?.locate(e),this.shelf.getBoundingClientRect()];n&&(n.top<i.top||n.bottom>i.bottom)&&(this.shelf.scrollTop+=n.top-i.top-i.height/2)}say(t,e){let[s,n]=[this.root.getBoundingClientRect(),S(this.tip,t)],i=Math.min(e.left-s.left+10,s.width-n.offsetWidth-2);n.style.translate=`${Math.max(i,0)}px ${e.top-s.top-n.offsetHeight-8}px`}repaint(){this.theme=tt(this.host),this.root.classList.toggle("dark",this.theme.isDark),this.look&&this.paint(this.look)}fit(){let t=this.shelf.offsetWidth-2*et,e=Number.parseFloat(getComputedStyle(this.shelf).maxHeight)-et;if(t<=0||this.room===`${t} ${e}`)return;this.room=`${t} ${e}`;let s=this.sheets.filter(({root:c})=>!c.hidden),n=s.map(({grid:c})=>Math.min(re,(t-6)/c.width,(e-Ct-6)/c.height)),i=c=>{let[p,u,h]=[0,0,0];for(let[d,{grid:m}]of s.entries()){let g=Math.max(m.width*c[d]+5,ie);p+g>t&&([p,u,h]=[0,0,h+u+et/2]),p+=g+et,u=Math.max(u,m.height*c[d]+5+Ct)}return h+u},l=c=>s.map(({grid:p},u)=>Math.min(p.pixels*c,n[u])),a=8;for(;a>oe&&i(l(a))>e;)a*=.97;let r=l(a);for(let c=0;c<20*s.length;c++){let p=c%s.length,u=r.with(p,Math.min(r[p]*1.03,n[p]));i(u)<=e&&(r=u)}for(let[c,p]of s.entries())p.fit(r[c]);this.repaint()}toggle(t){let e=this.sheets.some(({root:s})=>s.hidden);for(let s of this.sheets)s.root.hidden=!e&&s!==t;t.heading.ariaPressed=`${!e}`,this.room="",this.fit()}};function ft(o,t){return o.digits.map(([e,s,n])=>(t[e]+BigInt(o.margins[e]))/BigInt(s)%BigInt(n))}function gt(o,t){return ft(o,t).map((s,n)=>s*BigInt(o.digits[n][3])).reduce((s,n)=>s+n,0n)}function q(o,t){if(t<0||t>=Number(o.size))return null;let e=o.margins.map(s=>-BigInt(s));for(let[s,n,i,l]of o.digits)e[s]+=BigInt(t)/BigInt(l)%BigInt(i)*BigInt(n);return e.every((s,n)=>s>=0&&s<BigInt(o.shape[n]))?e:null}function X(o,t){let e=q(o,t);if(e)return e.length?`${o.name}[${e.join(", ")}]`:o.name;let s=t>=0&&t<Number(o.size);return`place ${t}, ${s?"padding of":"outside"} ${o.name}`}function U(o,t){let[e,s]=[0,o.length];for(;e<s;){let n=e+s>>1;o[n]<t?e=n+1:s=n}return e}function O(o,t){let e=o.places[t]===t?t:U(o.places,t);return o.places[e]===t?e:-1}function Y(o,t){let e=o;return t.map(s=>{let n=e%s;return e=(e-n)/s,n})}function nt(o){return o.length===1?`${o[0]}`:`(${o.join(", ")})`}var it=class{constructor(t){this.launch=t;this.groupCounts=t.globalSize.map((e,s)=>e/t.localSize[s])}launch;groupCounts;groupOf(t){let{globalSize:e,localSize:s}=this.launch,[n,i,l]=[0,t,1];for(let a=0;a<e.length;a++)n+=Math.floor(i%e[a]/s[a])*l,i=Math.floor(i/e[a]),l*=this.groupCounts[a];return n}globalId(t){let{globalSize:e,globalOffset:s}=this.launch;return Y(t,e).map((n,i)=>n+s[i])}localId(t){let{globalSize:e,localSize:s}=this.launch;return Y(t,e).map((n,i)=>n%s[i])}itemName(t){return nt(this.globalId(t))}groupName(t){return nt(Y(t,this.groupCounts))}fullName(t){return`work-item ${this.itemName(t)} of group ${this.groupName(this.groupOf(t))}`}};var N=2,ae=11,le=72,It="px ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace",z=class{constructor(t,e,s,n,i){this.tensor=t;this.view=e;this.listener=i;this.grid=t.grids[e];let l=[n,this.grid.part].filter(Boolean).join(", ");this.canvas=y("canvas",{tabindex:"0",role:"application","aria-label":`${s}, ${l}. Arrow keys move, Enter picks, plus and minus zoom.`});let a=`${s}, ${l}. Click to see it alone, or with the others again.`,r=[y("b",{},s)," ",M("muted",l)];this.heading=y("button",{class:"heading",title:a},...r),this.root=v("sheet",this.heading,this.canvas),this.root.dataset.name=s,this.listenToPointer(),this.listenToKeys()}tensor;view;listener;root;heading;grid;canvas;size={width:0,height:0};fitted=1;side=1;left=0;top=0;cursor=-1;drawn;fit(t){let[e,s]=[this.grid.width,this.grid.height].map(n=>n*t+2*N);this.size={width:Math.ceil(e),height:Math.ceil(s)},this.canvas.style.cssText=`width:${this.size.width}px;height:${this.size.height}px`,this.side=this.fitted=t,this.pan(0,0)}zoom(t,e){let s=this.cursor>=0?this.cursor:this.square(this.drawn?.[0].rings[0]??-1),[n,i]=e??(s<0?[N,N]:this.centre(s)),l=Math.max(this.fitted,Math.min(this.side*t,le)),a=l/this.side-1;this.side=l,this.pan((this.left+N-n)*a,(this.top+N-i)*a)}paint(t,e){this.drawn=[t,e];let{canvas:s,grid:n,side:i,size:l}=this,a=devicePixelRatio,[r,c]=[l.width,l.height].map(T=>Math.round(T*a)),p=s.getContext("2d");if(!p||!r||!c)return;(s.width!==r||s.height!==c)&&Object.assign(s,{width:r,height:c});let u=p.createImageData(r,c),h=new Uint32Array(u.data.buffer),[d,m]=[i*a/100,i*a>=5?Math.round(a):0],[g,f]=[(this.left+N)*a,(this.top+N)*a],k=[];for(let T=0;T<n.x.length;T++){let $=Math.round(g+n.x[T]*d),b=Math.round(f+n.y[T]*d),w=Math.max(Math.round(g+(n.x[T]+100)*d)-m,$+1),x=Math.max(Math.round(f+(n.y[T]+100)*d)-m,b+1);if(w<=0||x<=0||$>=r||b>=c)continue;let A=t.fill(n.shows[T]);for(let C=Math.max(b,0);C<Math.min(x,c);C++){let j=C*r+Math.min(w,r);for(let L=C*r+Math.max($,0);L<j;L++)h[L]=A}i>=7&&k.push(T)}p.putImageData(u,0,0),p.setTransform(a,0,0,a,0,0),p.textBaseline="middle",this.letter(p,k,t,e),this.caption(p,e),this.ring(p,t,e)}locate(t){let e=this.square(t);return e>=0&&this.reveal(e),e<0?null:this.onScreen(e)}letter(t,e,s,n){let{side:i}=this,l=Math.min(12,Math.max(8.5,i*.33)),a=i<12?0:Math.floor((i-2)/(.6*l));[t.font,t.textAlign,t.lineWidth]=[l+It,"center",1];let r=a?e.map(p=>s.label(this.grid.shows[p],a)):[],c=r.every(p=>p.length<=a);for(let[p,u]of e.entries()){let[h,[d,m],g]=[this.grid.shows[u],this.centre(u),i/2-1],f=s.isCrossed?.(h),k=c&&r[p];if(f||this.tensor.isPadding[h]){t.strokeStyle=f?n.ink:`${n.muted}80`,t.beginPath();for(let T of f?[-1,1]:[-1])t.moveTo(d-g,m-T*g),t.lineTo(d+g,m+T*g);f&&k||t.stroke()}k&&(t.fillStyle=dt(s.fill(h))?"#fff":"#111",t.fillText(k,d,m+.5))}}caption(t,e){let s=Math.min(12,ae*this.side/this.grid.pixels);[t.font,t.textAlign,t.fillStyle]=[s+It,"left",e.muted];for(let[n,i,l]of s<6?[]:this.grid.captions)t.fillText(l,this.left+N+n*this.side,this.top+N+i*this.side)}ring(t,e,s){let n=Math.max(this.side,7);[t.strokeStyle,t.lineWidth]=[s.ink,2];for(let i of e.rings.map(l=>this.square(l)).filter(l=>l>=0)){let[l,a]=this.centre(i);t.strokeRect(l-n/2,a-n/2,n,n)}}square(t){return Array.prototype.indexOf.call(this.grid.shows,t)}centre(t){let e=(s,n)=>s+N+(n/100+.5)*this.side-.5;return[e(this.left,this.grid.x[t]),e(this.top,this.grid.y[t])]}onScreen(t){let[[e,s],n,i]=[this.centre(t),this.canvas.getBoundingClientRect(),this.side];return new DOMRect(n.x+e+.5-i/2,n.y+s+.5-i/2,i,i)}squareAt(t){let e=this.canvas.getBoundingClientRect(),s=100*(t.clientX-e.x-this.left-N)/this.side,n=100*(t.clientY-e.y-this.top-N)/this.side,{x:i,y:l}=this.grid;for(let a=0;a<i.length;a++){let[r,c]=[s-i[a],n-l[a]];if(r>=0&&r<100&&c>=0&&c<100)return a}return-1}pan(t,e){let s=(n,i,l)=>Math.min(0,Math.max(n,l-2*N-i*this.side));this.left=s(this.left+t,this.grid.width,this.size.width),this.top=s(this.top+e,this.grid.height,this.size.height),this.root.classList.toggle("zoomed",this.side>this.fitted),this.drawn&&this.paint(...this.drawn)}reveal(t){let e=(a,r)=>Math.min(Math.max(a,this.side/2),r-this.side/2)-a,[s,n]=this.centre(t),[i,l]=[e(s,this.size.width),e(n,this.size.height)];(i||l)&&this.pan(i,l)}pointAt(t){this.cursor=t;let e=t<0?new DOMRect:this.onScreen(t);this.listener.point(this,t<0?-1:this.grid.shows[t],e)}listenToPointer(){let{canvas:t}=this,e=0;t.onpointerdown=s=>{e=0,this.side>this.fitted&&t.setPointerCapture(s.pointerId)},t.onpointermove=s=>{t.hasPointerCapture(s.pointerId)&&(e+=Math.abs(s.movementX)+Math.abs(s.movementY),this.pan(s.movementX,s.movementY));let n=this.squareAt(s);n!==this.cursor&&this.pointAt(n)},t.onpointerleave=t.onblur=()=>this.pointAt(-1),t.onclick=s=>{e<4&&this.listener.pick(this,this.grid.shows[this.squareAt(s)]??-1)},t.addEventListener("wheel",s=>{if(!s.ctrlKey&&!s.metaKey)return;s.preventDefault();let n=Math.max(-40,Math.min(40,s.deltaY));this.zoom(Math.exp(-n/100),[s.offsetX,s.offsetY])})}listenToKeys(){let t=()=>this.cursor>=0&&this.listener.pick(this,this.grid.shows[this.cursor]),e=n=>{n<0||n>=this.grid.x.length||(this.reveal(n),this.pointAt(n))},s=(n,i)=>()=>{let l=Math.max(this.square(this.drawn?.[0].rings[0]??-1),0);e(this.cursor<0?l:this.neighbour(n,i))};D(this.canvas,{ArrowLeft:s(-1,0),ArrowRight:s(1,0),ArrowUp:s(0,-1),ArrowDown:s(0,1),Home:()=>e(0),End:()=>e(this.grid.x.length-1),Enter:t," ":t,"+":()=>this.zoom(1.5),"=":()=>this.zoom(1.5),"-":()=>this.zoom(1/1.5),0:()=>this.zoom(0)})}neighbour(t,e){let{x:s,y:n}=this.grid,[i,l]=[this.cursor,Number.POSITIVE_INFINITY];for(let a=0;a<s.length;a++){let[r,c]=[s[a]-s[this.cursor],n[a]-n[this.cursor]],[p,u]=[r*t+c*e,Math.abs(r*e+c*t)];p>0&&p+8*u<l&&([i,l]=[a,p+8*u])}return i}};function Ot(o,t){let{coordinates:e,picture:s}=t,n=e.shape.includes("0"),i=t.start?.map(BigInt)??(n?null:e.axes.map(()=>0n)),l=-1,a=y("table",{class:"sum"}),r=y("b",{class:"answer",role:"status"}),c=e.axes.map((b,w)=>{let x=y("input",{type:"number",min:"0","aria-label":b});return x.max=`${BigInt(e.shape[w])-1n}`,x.style.width=`${x.max.length+5}ch`,x.oninput=p,x.onkeydown=A=>A.shiftKey||A.stopPropagation(),x});function p(){let b=({value:x,max:A})=>!/^\d+$/.test(x)||BigInt(x)>BigInt(A),w=c.findIndex(b);i=w<0?c.map(x=>BigInt(x.value)):null,d(),w>=0&&S(r,`${e.axes[w]} runs from 0 to ${c[w].max}`);for(let x of o.sheets)x.locate(h())}function u(){for(let[b,w]of c.entries())w.value=`${i?.[b]??""}`}function h(){return i&&s?O(s.tensor,Number(gt(e,i))):-1}function d(){let b=s&&l>=0&&q(e,s.tensor.places[l])||i,w=b&&ft(e,b),x=(L,R)=>y("tr",{},...R.map(W=>y(L,{},`${W}`))),A=e.digits.map(([,,L,R],W)=>{let _=w?[w[W],w[W]*BigInt(R)]:["",""];return x("td",[t.digitNames[W],L,R,..._])});if(S(a,x("th",["digit","extent","stride","value","adds"]),...A),S(r,b&&`(${b.join(", ")}) \u2192 offset ${gt(e,b)}`),!s)return;let{tensor:C,shades:j}=s;o.paint(()=>({fill(L){let{blank:R,hues:W,paleHues:_}=o.theme;return C.isPadding[L]?R:(j[L]<8?_:W)[j[L]%8]},label:L=>m(C.places[L]),rings:[h(),l]}))}function m(b){return`${q(e,b)?.reduce((x,A,C)=>x*BigInt(e.shape[C])+A,0n)??""}`}let g={point({tensor:b},w,x){l=w,d();let A=w>=0&&q(e,b.places[w]),C=A?A.map((j,L)=>`${e.axes[L]}=${j}`).join(", "):"padding";o.say(w<0?"":`${C}: offset ${b.places[w]}`,x)},pick({tensor:b},w){i=w>=0&&q(e,b.places[w])||i,u(),d()}},f=c.map((b,w)=>y("label",{},`${e.axes[w]} `,b)),k=s?`${s.meaning} Numbers count the elements in logical order. Padding is struck out.`:n?"It has no elements.":"It is too large to draw.",T=v("aside",v("boxes",...f),r,a,M("muted",k)),$=v("formula",t.formula);if(o.build([t.title],[],$,v("panes wide",o.shelf,T)),s){let b=`(${e.axes.join(", ")}) = ${e.shape.join("\xD7")}`,w=e.isImage?["Image","a square for each pixel"]:["Memory","left to right, then down"];o.show([new z(s.tensor,"tensor","Tensor",b,g),new z(s.tensor,"memory",w[0],w[1],g)])}u(),d()}function P(o,t,e=`${t}s`){return`${o.toLocaleString("en")} ${o===1?t:e}`}function Q(o,t,e=4){return o.length<=e?o.map(t).join(", "):[...o.slice(0,e-1).map(t),"\u2026",t(o[o.length-1])].join(", ")}function Nt(o,t,e){let s=o.numbers[t];if(o.unset[t])return"?";if(o.texts)return o.texts[s];if(!Number.isFinite(s))return Number.isNaN(s)?"nan":s>0?"inf":"-inf";if(!(o.numbers instanceof Float32Array||o.numbers instanceof Float64Array)||s===0)return`${s}`;let[i,l]=[Number(s.toPrecision(e)),Math.abs(s)];return l<1e-4||l>=1e7?i.toExponential():`${i}`}function Z(o,t,e=7){let{width:s}=o,n=Array.from({length:s},(i,l)=>Nt(o,t*s+l,e));return s===1?n[0]:`(${n.join(", ")})`}function Et(o,t,e){if(o.width>1)return"";let s=Math.abs(o.numbers[t]),n=s>=1&&s<1e7?Math.floor(Math.log10(s))+1:1;for(let i=Math.max(4,n);i>=n;i--){let l=Nt(o,t,i).replace(/^(-?)0\./,"$1.");if(l.length<=e||i===n)return l}return""}function Pt(o,t){let{m:e,r:s,padding:n}=t,[i,l]=t.tensors,a=v("story");a.role="status";let r=[l,0],c=(m,g)=>{let f=Number(m.shape[1]);return[Math.floor(g/f),g%f]},p=(m,g)=>c(m,g).map((f,k)=>{let T=Array.from({length:Number(l.shape[k])/e},(b,w)=>w),$=m===i?e+s-1:e;return T.filter(b=>f>=b*e&&f<b*e+$)}),u=Array.from(i.places,m=>p(i,m)).map(([m,g])=>m.length*g.length);function h(m,g){let[f,k]=[p(m,g),c(m,g)];o.paint(x=>({fill(A){let{marks:C,faded:j,blank:L}=o.theme,[R,W]=[c(x,A),x===i?e+s-1:e],_=(K,G,B)=>R[B]>=K&&R[B]<K+G;if(f.every((K,G)=>K.some(B=>_(B*e,W,G)))){let K=k.map(B=>m===l?B:B-s+1),G=x!==m&&K.every((B,Jt)=>_(B,s,Jt));return x===i?C[G?5:2]:C[G?6:3]}if(x.isPadding[A])return L;let Zt=(Math.floor(R[0]/e)+Math.floor(R[1]/e))%2;return j[x===i?Math.min(8*(u[A]-1),31):24*Zt]},label:A=>x===i?`${u[A]}`:"",rings:x===m?[g]:[]}));let[T,$]=k.map(x=>x-(m===i?n:0)),b=`${m.name}[${T}, ${$}]${m.isPadding[g]?", off the image,":""}`,w=f.map(([x])=>`${x*e-n} to ${x*e-n+e+s-2}`);S(a,m===i?`${b} is read by ${P(u[g],"tile")}. Dark orange: the outputs that depend on it.`:`${b} is in tile (${f.join(", ")}), which reads input rows ${w[0]} and columns ${w[1]}. Bright blue: the ${s}\xD7${s} inputs that it depends on.`)}let d={point:({tensor:m},g)=>g<0?h(...r):h(m,g),pick({tensor:m},g){g>=0&&(r=[m,g])}};o.build([t.title],[],v("panes wide",o.shelf),a),o.show([new z(i,"tensor","input","and how many tiles read each",d),new z(l,"tensor","output",`in tiles of ${e}\xD7${e}`,d)]),h(...r)}var rt=class{constructor(t,e){this.scene=t;this.launch=e;this.crew=new it(e)}scene;launch;crew;tensor(t){return this.scene.tensors[this.launch.regions[t]]}region(t){return this.launch.regions.indexOf(this.scene.tensors.indexOf(t))}writes(t){return this.launch.written.includes(this.region(t))}values(t,e){return this.scene.values[this.launch[e][this.scene.tensors.indexOf(t)]]}lineName(t){let[{file:e,number:s}={},n]=[this.launch.rows[t],this.launch.rows[1]];return`line ${s??"?"}${e&&e!==n.file?` of ${e}`:""}`}each(t,e,s){let n={};for(let i=0,l=0;i<t.count.length;l+=t.count[i++]){if(!e(i))continue;n.stroke=i,n.tensor=this.tensor(t.region[i]),n.size=t.size[i],n.row=t.line[i],n.write=t.write[i]>0,n.bad=t.bad[i]>0;let a=n.tensor?.itemsize??1;for(let r=l,c=l+t.count[i];r<c;r++)n.item=t.item[r],n.offset=t.offset[r],n.first=Math.floor(n.offset/a),n.last=Math.floor((n.offset+n.size-1)/a),s(n)}}touching(t,e,s){let[n,i,l]=[this.launch.accesses,this.region(t),[]];return this.each(n,a=>n.region[a]===i,a=>{a.first>e||a.last<e||(t.space!=="local"||this.crew.groupOf(a.item)===s)&&l.push({...a})}),l}};function F(o){return o.bad?7:o.write?6:5}var E=class{cells=new Map;rows=new Map;rings=[];light(t,e,s,n=e){if(!t)return;let i=this.cells.get(t)??new Uint8Array(t.places.length);this.cells.set(t,i);for(let l=e;l<=n;l++){let a=O(t,l);a>=0&&i[a]<s&&(i[a]=s)}}line(t,e){e>(this.rows.get(t)??0)&&this.rows.set(t,e)}ring(t,e){t&&this.rings.push([t,O(t,e)])}};var ot=class{constructor(t,e){this.stage=t;this.recording=e;this.lanes=new Map(Array.from(e.items,(s,n)=>[s,n]))}stage;recording;moment=0;warp=0;lanes;get last(){return this.recording.line.length-1}get row(){return this.recording.line[this.moment]}get active(){return this.recording.masks[this.recording.mask[this.moment]]}get variables(){let{scopes:t,scope:e,tracks:s}=this.recording;return t[e[this.moment]].map(n=>s[n])}laneOf(t){return this.lanes.get(t)??-1}warpOf(t){return Math.floor(this.laneOf(t)/this.stage.scene.warpWidth)}state(t,e,s){let{numbers:n,unset:i,width:l,texts:a}=t.values,r=n.constructor,c={numbers:new r(e*l),unset:new Uint8Array(e*l).fill(1)};s&&(c.numbers.set(s.numbers),c.unset.set(s.unset));let p=s?.texts??[];for(let u=0,h=U(t.when,this.moment+1);u<h;u++)for(let d=0;d<l;d++){let[m,g]=[u*l+d,t.index[u]*l+d];c.numbers[g]=a?n[m]+p.length:n[m],c.unset[g]=i[m]}return{...c,width:l,texts:a&&p.concat(a)}}values(t){let[e,s]=[this.stage.region(t),this.stage.values(t,"before")],n=this.recording.tracks.find(i=>i.region===e);return n?this.state(n,t.places.length,s):s}accesses(){let[{accesses:t,moment:e},s]=[this.recording,[]];return this.stage.each(t,n=>e[n]===this.moment,n=>s.push({...n})),s}marks(){let[t,{items:e},{active:s}]=[new E,this.stage.launch,this];for(let[n,i]of this.lanes)t.light(e,n,s[i]?4:1);for(let n of this.accesses()){let i=n.bad||this.warpOf(n.item)===this.warp,l=n.write?3:2;t.light(n.tensor,n.first,i?F(n):l,n.last)}return t.line(this.row,4),t}find({item:t,row:e,tensor:s,place:n}){let{accesses:i,moment:l,line:a,mask:r,masks:c}=this.recording,p=-1;if(this.stage.each(i,h=>p<0&&i.line[h]===e,h=>{(n===void 0||h.first<=n&&n<=h.last)&&(s??h.tensor)===h.tensor&&(t??h.item)===h.item&&(p=l[h.stroke])}),p>=0||s)return p;let u=h=>t===void 0||c[r[h]][this.laneOf(t)];return Array.from(a).findIndex((h,d)=>(e??h)===h&&u(d))}seek(t,e){let{line:s,statement:n}=this.recording,[i,l]=e===void 0?[n,n[this.moment]]:[s,e],a=this.moment+t;for(;a in i&&i[a]!==l;)a+=t;return a in i?a:-1}};var ce=350,at=class{constructor(t){this.changed=t;this.slider.oninput=()=>this.go(this.slider.valueAsNumber);let[e,s]=[()=>this.step(-1),()=>this.step(1)];D(this.slider,{ArrowLeft:e,ArrowDown:e,ArrowRight:s,ArrowUp:s}),D(this.root,{",":e,".":s})}changed;root=v("controls");playback=null;playbacks=[];timer=0;groups=H("",[],()=>{});warps=H("",[],()=>{});slider=y("input",{type:"range",min:"0",value:"0","aria-label":"Step"});pinned=y("input",{type:"checkbox"});status=M("status");play=I("Play",()=>this.timer?this.pause():this.start());leave=I("Whole launch",()=>this.stop());show(t){let{launch:e,crew:s,scene:n}=t,i=[...e.recordings];this.pause(),this.playback=null,this.playbacks=i.sort((r,c)=>r.group-c.group).map(r=>new ot(t,r));let l=i.map(({group:r})=>`group ${s.groupName(r)}`);this.groups=H("Work-group",l,()=>this.go(this.playback?.moment??0)),this.groups.selectedIndex=i.indexOf(e.recordings[0]);let a=Math.ceil(i[0].items.length/n.warpWidth);this.warps=H("Warp",Array.from({length:a},(r,c)=>`warp ${c}`),r=>this.choose(r)),this.warps.hidden=a<2,S(this.root,this.groups,this.warps,I("\u25C2",()=>this.step(-1),"Step back (,)"),I("\u25B8",()=>this.step(1),"Step (.)"),this.play,y("label",{title:"Go only to the next time that this statement runs"},this.pinned,"this statement"),this.slider,this.status,this.leave),this.update()}watch(t){let e=this.playbacks[this.groups.selectedIndex];for(let s of[e,...this.playbacks]){let n=s.find(t);if(!(n<0))return this.groups.selectedIndex=this.playbacks.indexOf(s),t.item!==void 0&&(this.warps.selectedIndex=s.warpOf(t.item)),this.go(n),!0}return!1}runTo(t){let e=this.playback?.seek(1,t)??-1;e>=0?this.go(e):this.playback&&this.playback.find({row:t})>=0&&this.watch({row:t})}pin(){this.pinned.checked=!0}choose(t){this.warps.selectedIndex=t,this.go(this.playback?.moment??0,!1)}step(t){let{playback:e,pinned:s}=this,i=e&&s.checked?e.seek(t):(e?.moment??-t)+t,l=i>=0&&i<=(e?.last??0);return l&&this.go(i),l}go(t,e=!0){let s=this.playbacks[this.groups.selectedIndex];s.moment=Math.min(t,s.last);let[n,i]=[s.stage.scene.warpWidth,Array.from(s.active)],l=this.warps.selectedIndex*n;e&&i.includes(1)&&!i.slice(l,l+n).includes(1)&&(this.warps.selectedIndex=Math.floor(i.indexOf(1)/n)),s.warp=this.warps.selectedIndex,this.playback=s,this.update(),this.changed()}stop(t=-1){let e=this.playbacks.findIndex(({recording:s})=>s.group===t);e>=0&&(this.groups.selectedIndex=e),this.pause(),this.playback=null,this.update(),this.changed()}start(){let{playback:t,pinned:e}=this,{statement:s=[]}=t?.recording??{},n=Array.from(s).indexOf(s[t?.moment??0]);!this.step(1)&&t&&this.go(e.checked?n:0),this.timer=setInterval(()=>this.root.isConnected&&this.step(1)||this.pause(),ce),S(this.play,"Pause")}pause(){clearInterval(this.timer),this.timer=0,S(this.play,"Play")}update(){let{playback:t,slider:e}=this,{last:s,recording:n}=t??this.playbacks[this.groups.selectedIndex];e.max=`${s}`,e.value=`${t?.moment??0}`,this.leave.disabled=!t;let i=t&&Array.from(t.active).filter(Boolean).length,[l,a]=[t?.moment??0,s].map(c=>(n.first+c).toLocaleString("en")),r=t?`step ${l} of ${a}${n.ending?"":"+"}, ${i} of ${n.items.length} active`:`${a}${n.ending?"":"+"} step${a==="1"&&n.ending?"":"s"}`;S(this.status,r),e.ariaValueText=t?`${r}, ${t.stage.lineName(t.row)}`:r}};var[lt,bt]=[32,4],he=4,Rt=4;function Ft(o,t,e){let{stage:s,recording:n,active:i,warp:l}=o,[a,r]=[s.scene.warpWidth,n.items.length],c=Array.from({length:Math.min(a,r-l*a)},(g,f)=>l*a+f),p=g=>(i[g]?"":"idle ")+(n.items[g]===t?"picked":""),[u,h]=[[],[]];for(let g of o.variables){let[f,k,T]=[o.state(g,r),ue(g,o.moment),g.name??""],$=w=>Object.is(f.numbers[w],f.numbers[w%f.width])&&f.unset[w]===f.unset[w%f.width];if(Array.from(f.unset).every((w,x)=>$(x))){let w=Z(f,0);w!==T&&u.push(M(k.size?"fresh":"",`${T} = ${zt(w)}`)," ");continue}let b=c.map(w=>{let x={class:`${p(w)} ${k.has(w)?"fresh":""}`,title:Z(f,w)};return y("td",x,zt(Z(f,w,4)))});h.unshift(y("tr",{},y("th",{scope:"row"},T),...b))}let d=c.map(g=>{let f=s.crew.itemName(n.items[g]).replaceAll(" ",""),k=y("th",{class:p(g),scope:"col"},f);return k.onclick=()=>e(n.items[g]),k}),m=y("tr",{},y("th",{},"work-item"),...d);return[u.length>0&&v("shared",...u),y("table",{},m,...h)]}function ue(o,t){let[e,s]=[U(o.when,t),U(o.when,t+1)];return new Set(t?Array.from({length:s-e},(n,i)=>o.index[e+i]):[])}function zt(o){let t=o.split(", ");return t.length>Rt?`${t.slice(0,Rt).join(", ")}, \u2026)`:o}function Wt(o){let{stage:t,recording:e,warp:s}=o,{stroke:n,sectors:i,fewest:l,conflict:a}=e.requests,r=o.accesses().filter(u=>o.warpOf(u.item)===s),c=Array.from(n,(u,h)=>h).filter(u=>e.moment[n[u]]===o.moment&&e.requests.warp[u]===s),p=c.slice(0,he).map(u=>{let h=r.filter(x=>x.stroke===n[u]),[{tensor:d,write:m}]=h,g=t.launch.expressions[e.accesses.site[n[u]]],f=d?.space==="local",k=f?a[u]>1?`${a[u]}-way bank conflict`:"no bank conflict":`${P(i[u],"sector")}, ${i[u]>l[u]?`where ${l[u]} could do`:"the fewest possible"}`,T=f?a[u]>1:i[u]>=2*l[u],$=f?me(h,t.scene.banks):pe(h),b=`${P(h.length,"lane")} ${m?"write":"read"}${h.length>1?"":"s"} `,w=v("",b,y("code",{},g),": ",M(T?"wasteful":"",k));return v(`request ${m?"write":"read"}`,w,$)});return[...p,c.length>p.length&&v("muted",`and ${c.length-p.length} more`)]}function wt(o,t){let e=new Set;for(let{offset:s,size:n}of o)for(let i=Math.floor(s/t);i*t<s+n;i++)e.add(i);return[...e].sort((s,n)=>s-n)}function pe(o){let[t,e]=[new Set(wt(o,bt)),lt/bt],s=wt(o,lt).map(n=>{let i=Array.from({length:e},(l,a)=>M(t.has(n*e+a)?"on":""));return y("span",{title:`bytes ${n*lt} to ${(n+1)*lt-1}`},...i)});return v("sectors",...s)}function me(o,t){let e=new Array(t).fill(0);for(let i of wt(o,bt))e[i%t]++;let s=Math.max(...e,3),n=e.map((i,l)=>{let a=y("span",{title:`bank ${l}: ${P(i,"word")}`});return a.style.setProperty("--depth",`${100*i/s}%`),a});return v("banks",...n)}function Bt(o,t,e){if(!o)return{fill:()=>t.blank,label:()=>""};let{numbers:s,unset:n,width:i}=o,l=o.texts?.map(Number),a=h=>l?l[s[h*i]]||0:s[h*i],[r,c]=[Number.POSITIVE_INFINITY,Number.NEGATIVE_INFINITY];for(let h=0;h*i<s.length;h++){let d=a(h);n[h*i]||!Number.isFinite(d)||(d<r&&(r=d),d>c&&(c=d))}let[p,u]=[e?t.faded:t.ramp,(J-1)/(c-r||1)];return{fill(h){return n[h*i]?t.blank:p[Math.round((a(h)-r)*u)]??Lt},label:(h,d)=>n[h*i]?"":Et(o,h,d)}}function Ht(o,t,e,s,n){let{crew:i,launch:l}=o,[a,r]=[l.accesses,o.region(t)],c=new Float64Array(t.places.length).fill(-1);t===l.items&&c.set(t.places);let p=m=>a.region[m]===r&&a.write[m]>0&&!a.bad[m];o.each(a,p,m=>{for(let g=m.first;g<=m.last;g++){let f=O(t,g);f>=0&&(c[f]=Math.max(c[f],m.item))}});let u=e==="group"?i.groupCounts:l.localSize,h=c.map(m=>m<0||e==="group"?m<0?-1:i.groupOf(m):i.localId(m).reduceRight((g,f,k)=>g*u[k]+f,0)),d=h.map(m=>Y(m,u).reduce((g,f,k)=>g+f*(1+2*k),0));return{fill:m=>h[m]<0?n:s[d[m]%s.length],label:m=>h[m]<0?"":`${h[m]}`}}function Dt(o,t){let{crew:e,launch:s}=o,n=new Map;for(let a of s.groups){let r=Y(a,e.groupCounts).reduce((c,p)=>c+p)%2;n.set(a,t.faded[r?J-1:4])}let i=Uint32Array.from(s.items.places,a=>n.get(e.groupOf(a))??t.blank),l=s.globalSize.length===1;return{fill:a=>i[a],label:a=>l?e.itemName(s.items.places[a]):""}}var ct=class{constructor(t){this.listener=t;let e=s=>()=>{let n=this.launch?.rows??[],i=this.current+s;for(;n[i]&&!n[i].words?.length;)i+=s;!n[i]?.number&&n[i]&&(i+=2*s),n[i]&&t.pickLine(i)};D(this.root,{ArrowUp:e(-1),ArrowDown:e(1)}),this.root.onpointerleave=()=>t.pointAtLine(-1)}listener;root=y("div",{class:"source",tabindex:"0",role:"group","aria-label":"Source. The up and down keys pick a line."});rows=[];lit=new Map;launch;current=0;show(t){this.launch=t,this.lit=new Map,this.rows=t.rows.map(({heading:s,number:n,words:i=[],notes:l=[]},a)=>{if(s)return v("file muted",s);let r=M("code",...i.map(([h,d])=>d?M(d,h):h)),c=i.map(([h])=>h).join("").search(/\S|$/);r.style.paddingLeft=`${Math.min(c/2,12)+2}ch`;let p=l.map(([h,d])=>v(d?"wasteful":"",h)),u=v("line",M("number",`${n??""}`),r,l.length>0&&v("margin",...p));return n&&(u.dataset.line=`${n}`,u.onclick=()=>this.listener.pickLine(a),u.onpointerenter=()=>this.listener.pointAtLine(l.length?a:-1)),u});let e=s=>t.findings.filter(n=>Math.max(n.row,0)===s).map(n=>this.finding(n));S(this.root,...this.rows.flatMap((s,n)=>[s,...e(n)]))}light(t){for(let e of this.lit.keys())delete this.rows[e]?.dataset.mark;for(let[e,s]of t)this.rows[e]?.setAttribute("data-mark",V[s]);this.lit=t}reveal(t,e=!1){let[s,n]=[this.rows[t],this.root];if(!s)return;this.current=t;let i=s.nextElementSibling,l=i instanceof HTMLElement&&i.matches(".finding")?i.offsetHeight:0,[a,r]=[s.offsetTop,s.offsetTop+s.offsetHeight+l];e?n.scrollTop=a:(a<n.scrollTop||r>n.scrollTop+n.clientHeight)&&(n.scrollTop=Math.min(a,(a+r-n.clientHeight)/2))}finding(t){let e=t.message.split("`").map((i,l)=>l%2?y("code",{},i):i),s=()=>this.listener.pickFinding(t),n=v("finding",I(t.kind,s)," ",...e,y("i",{},t.cause));return n.onclick=s,n}};function Vt(o,t,e){let s={touches:[],sources:new Map([[t,new Set([e])]]),isCut:!1};for(let n of[...o].reverse()){let{flow:i,isWhole:l}=n.launch,[a,r]=[s.sources,[]];s.sources=new Map;for(let[c,p]of a){let u=i?.last[n.region(c)],h=u?u.length/c.places.length:1;for(let d of p){let m=O(c,d);for(let g=0;g<h;g++){let f=u&&m>=0?u[m*h+g]:0;f?r.push(f):jt(s.sources,c,d),s.isCut||=!f&&n.writes(c)&&!(u&&l&&m>=0)}}}i&&de(n,i,r,s)}return s}function de(o,t,e,s){let n=xt(t,r=>t.count[r]),i=xt(t,r=>t.count[r]*t.arity[r]),l=xt(t,r=>t.size[r]?t.count[r]:0),a=new Uint8Array(n[t.count.length]+1);e.sort((r,c)=>r-c);for(let r=e.pop();r;r=e.pop()){if(a[r])continue;a[r]=1;let c=U(n,r)-1,p=r-1-n[c],u=!1;for(let $=0;$<t.arity[c];$++){let b=t.inputs[i[c]+$*t.count[c]+p];b?e.push(b):u=!0}if(!t.size[c])continue;let h=l[c]+p,[d,m]=[o.tensor(t.region[h]),t.write[c]>0],g=Math.floor(t.offset[h]/(d?.itemsize??1)),f=Math.floor((t.offset[h]+t.size[c]-1)/(d?.itemsize??1)),[k,T]=[t.line[c],t.item[h]];if(s.touches.push({stage:o,row:k,item:T,write:m,tensor:d,first:g,last:f}),u&&!m&&d&&o.values(d,"before"))for(let $=g;$<=f;$++)jt(s.sources,d,$)}}function xt(o,t){let e=new Float64Array(o.count.length+1);for(let s=0;s<o.count.length;s++)e[s+1]=e[s]+t(s);return e}function jt(o,t,e){o.set(t,(o.get(t)??new Set).add(e))}function qt(o,t,e,s){let[n,i]=[o[o.length-1],new E],l=n.touching(t,e,s),a=n.values(t,"after"),r=X(t,e)+Kt(t,e,a);i.ring(t,e);let{touches:c,sources:p,isCut:u}=Vt(o,t,e),[h]=c;if(!h){let f=l.filter(x=>x.write&&!x.bad);for(let x of l)yt(n,i,x);let k=[r,...Gt(n,t,l)].map(x=>({text:x}));if(l.length&&(k[0].occasion={...f.at(-1)??l[0],place:e}),!f.length||!a)return{marks:i,lines:k};let{item:T}=f[f.length-1],$="Its values were too many to follow here, so all that its writer read is lit. trace.why follows one element.",{marks:b,group:w}=ht(n,T);return b.ring(t,e),{marks:b,lines:[...k,{text:$}],group:w}}for(let f of c){let k=f.stage===n;i.light(f.tensor,f.first,5,f.last),k&&(i.light(n.launch.items,f.item,5),i.line(f.row,5))}i.light(t,e,6),h.stage===n&&yt(n,i,h);let d=`Stored by ${h.stage.crew.fullName(h.item)}, on ${h.stage.lineName(h.row)}.`,m=[...p].map(([f,k])=>{let T=[...k].sort((b,w)=>b-w),$=Q(T,b=>X(f,b),5);return`${P(T.length,"element")} of ${f.name}: ${$}`}),g=[{text:M("",y("b",{},r),". ",d),occasion:{...h,place:e}},...m.sort().map(f=>({text:`From ${f}`}))];return m.length||g.push({text:"No element of any array flows into it."}),u&&g.push({text:"The trail ends early, at a launch that is not all here."}),{marks:i,lines:g,group:h.stage.crew.groupOf(h.item)}}function ht(o,t){let{crew:e,launch:s}=o,[n,i]=[new E,e.groupOf(t)],l={Reads:new Map,Writes:new Map},a=new Map;for(let u of s.items.places)e.groupOf(u)===i&&a.set(u,!0);for(let u of a.keys())n.light(s.items,u,1);o.each(s.accesses,()=>!0,u=>{if(!u.tensor||!a.has(u.item))return;if(u.item!==t)return n.light(u.tensor,u.first,u.write?3:2,u.last);n.light(u.tensor,u.first,F(u),u.last),n.line(u.row,F(u));let h=l[u.write?"Writes":"Reads"],d=h.get(u.tensor)??new Set;for(let m=u.first;m<=u.last;m++)d.add(m);h.set(u.tensor,d)}),n.light(s.items,t,4),n.ring(s.items,t);let r=`Work-item ${e.itemName(t)}: local id ${nt(e.localId(t))} in group ${e.groupName(i)}`,c=Array.prototype.includes.call(s.groups,i),p=[{text:r,occasion:c?{item:t}:void 0}];for(let[u,h]of Object.entries(l))for(let[d,m]of h){let g=Q([...m].sort((f,k)=>f-k),f=>X(d,f));p.push({text:`${u} ${m.size.toLocaleString("en")} of ${d.name}: ${g}`})}return p.length===1&&p.push({text:c?"It touches no memory.":"Not traced, or not shown."}),{marks:n,lines:p,group:i,pale:"by the rest of its group"}}function vt(o,t){let[e,s]=[o.launch.accesses,new E],n=new Map;for(let r=0;r<e.count.length;r++){if(e.line[r]!==t)continue;let c=o.tensor(e.region[r])?.name??"no array",p=`${e.write[r]?"writes":"reads"} ${c}`;n.set(p,(n.get(p)??0)+e.count[r])}o.each(e,r=>e.line[r]===t,r=>{s.light(r.tensor,r.first,F(r),r.last),s.light(o.launch.items,r.item,4)}),s.line(t,4);let i=[...n].map(([r,c])=>`${r} ${c===1?"once":P(c,"time")}`),l=`Here, ${o.lineName(t)} ${i.join(", and ")||"touches no memory"}.`,a=o.launch.recordings.some(({line:r})=>Array.prototype.includes.call(r,t));return{marks:s,lines:[{text:l,occasion:a?{row:t}:void 0}]}}function Ut(o,t){let{crew:e,launch:s}=o,[n,i,[l]]=[new E,new Set(t.items),t.parties],a=t.kind==="barrier-divergence";for(let p of i)n.light(s.items,p,l&&t.kind==="race"?3:7);n.line(t.row,7);let r=[];if(a){let p=n.cells.get(s.items);for(let h of t.arrived)p&&(p[O(s.items,h)]=4);let u=`Green: the ${t.arrived.length} of its ${i.size} work-items that reach the barrier.`;r.push({text:u,occasion:{item:t.arrived[0]??t.items[0],row:t.row}})}else l||r.push({text:`In ${P(i.size,"work-item")}.`,occasion:{item:t.items[0],row:t.row}});let c=s.accesses;o.each(c,p=>c.bad[p]>0&&c.line[p]===t.row,p=>{n.light(p.tensor,p.first,7,p.last)});for(let{item:p,line:u,write:h,region:d,offset:m}of t.parties){let g=o.tensor(d),f=Math.floor(m/(g?.itemsize??1));n.light(g,f,7),n.light(s.items,p,7),n.line(u,7),n.ring(g,f),n.ring(s.items,p);let k=`${h?"writes":"reads"} ${g?X(g,f):"a bad address"}`,T=`On ${o.lineName(u)}, ${e.fullName(p)} ${k}.`;r.push({text:T,occasion:{item:p,row:u,tensor:g,place:f}})}return{marks:n,lines:r,group:e.groupOf(l?.item??t.items[0])}}function _t(o,t,e,s,n,i){let l=new E,a=t.values(e,"before"),[r,c]=[i,a].map(d=>Kt(e,s,d)),p=c!==r&&c.startsWith(" =")?`, was${c.slice(2)}`:"",u=[X(e,s)+r+p,`Offset ${s}, byte ${s*e.itemsize}.`],h=o.filter(d=>d.region(e)>=0);for(let d of h){let m=d.touching(e,s,n),g=h.length>1?`Launch ${d.launch.name}. `:"",f=h.length>1&&!m.length&&d!==t;if(u.push(...(f?[]:Gt(d,e,m)).map(b=>g+b)),d===t)for(let b of m)yt(t,l,b);let[k,T]=[d.launch.accesses,m.findLast(b=>b.write)],$=b=>k.write[b]>0&&d.tensor(k.region[b])===e;T&&d.each(k,$,b=>{b.item===T.item&&l.light(e,b.first,F(b),b.last)})}return e.space==="local"&&u.push(`This is the copy of group ${t.crew.groupName(n)}.`),l.ring(e,s),{marks:l,lines:u.map(d=>({text:d}))}}function Kt(o,t,e){let s=O(o,t);if(!e||s<0||!q(o,t)&&!o.isPadding[s])return"";let n=Z(e,s);return n==="?"?" has no value":` = ${n}`}function yt(o,t,e){let s=F(e);t.light(o.launch.items,e.item,s),t.line(e.row,s)}function Gt(o,t,e){let s=[!0,!1].flatMap(i=>{let l=e.filter(h=>h.write===i),a=[...new Set(l.map(h=>h.item))].sort((h,d)=>h-d),r=[...new Set(l.map(h=>h.row))],c=l.length>a.length?` ${P(l.length,"time")}`:"",p=a.length===1?o.crew.fullName(a[0]):`${P(a.length,"work-item")}: ${Q(a,h=>o.crew.itemName(h))}`,u=Q(r,h=>o.lineName(h));return l.length?[`${i?"Written":"Read"}${c} by ${p}, on ${u}.`]:[]});return s.length?s:[o.launch.isWhole||t.space==="local"?"Neither read nor written.":"Not traced: none of the groups here touches it."]}var kt={value:"values",group:"writer's group",item:"writer's local id"},Tt={"as tensors":["tensor"],"as memory":["memory"],"as both":["tensor","memory"]},fe="Point at anything. Click an output to see what flowed into it, or a line or a work-item to see its cells.",ut=class{constructor(t,e){this.frame=t;this.scene=e;let{start:s,launches:n}=e;this.stages=n.map(r=>new rt(e,r)),this.stage=this.stages[s.launch],this.colorBy=s.colorBy,this.views=Tt[s.arrays],this.launches=H("Launch",n.map(({name:r})=>r),r=>this.open(this.stages[r]));let i=H("What the colours show",Object.values(kt),r=>{this.colorBy=Object.keys(kt)[r],this.plain.clear(),this.paint()});i.selectedIndex=Object.keys(kt).indexOf(this.colorBy);let l=H("Arrays",Object.keys(Tt),r=>{this.views=Object.values(Tt)[r],this.shelve()});l.value=s.arrays;let a=this.stages.flatMap(r=>r.launch.findings.map(c=>I(`${c.kind}, ${r.lineName(c.row)}`,()=>{r!==this.stage&&this.open(r),this.pickFinding(c)})));t.build(e.title,[n.length>1&&this.launches,l,i],e.notes.length>0&&v("notes",...e.notes.map(r=>v("",r))),a.length>1&&v("findings",...a),v("panes",this.source.root,t.shelf),this.controls.root,v("bottom",this.below,this.glance)),D(t.root,{",":()=>this.controls.step(-1),".":()=>this.controls.step(1),Backspace:()=>this.tell(null)}),this.open(this.stage)}frame;scene;stages;stage;source=new ct(this);controls=new at(()=>this.stepped());below=y("div",{class:"below",tabindex:"0",role:"region","aria-label":"Details"});glance=y("div",{class:"glance",role:"status"});launches;views;colorBy;picked=null;pointed=null;item=-1;group=0;stepMarks=new E;plain=new Map;plainTheme;begin(){let{cell:t,item:e,line:s,position:n}=this.scene.start,{launch:i}=this.stage;this.source.reveal(i.entry,!0);let l=i.rows.findIndex(({file:r,number:c})=>r===s?.[0]&&c===s?.[1]),a=t&&this.stage.tensor(t[0]);n!==null?this.controls.go(n-i.recordings[0].first):t&&a&&!s?this.pickCell(a,t[1]):e!==null?this.pickItem(e):s&&this.controls.watch({row:l,tensor:a??void 0})?this.controls.pin():s?this.pickLine(l):i.findings.length&&this.pickFinding(i.findings[0])}point({tensor:t},e,s){let[{stage:n},{playback:i},l]=[this,this.controls,t.places[e]],a=null;e>=0&&t===n.launch.items?a=ht(n,l):e>=0&&(a=_t(this.stages,n,t,l,this.group,this.values(t))),this.pointed=a?.marks??null,a&&i&&(this.pointed=this.duringStep(a.marks,t===n.launch.items?l:-1)),this.paint();let[r,...c]=a?.lines.map(({text:p})=>p)??[];this.frame.say(typeof r=="string"?r:"",s),S(this.glance,r&&y("b",{},r),...c.map(p=>v("",p)))}pick({tensor:t},e){S(this.glance),e<0?this.tell(null):t===this.stage.launch.items?this.pickItem(t.places[e]):this.pickCell(t,t.places[e])}pointAtLine(t){let e=t>=0&&!this.picked&&!this.controls.playback;!e&&!this.pointed||(this.pointed=e?vt(this.stage,t).marks:null,this.paint())}pickLine(t){this.controls.playback?this.controls.runTo(t):this.tell(vt(this.stage,t)),this.source.reveal(t)}pickFinding(t){this.tell(Ut(this.stage,t)),this.source.reveal(t.row);for(let e of this.picked?.marks.rings.slice(0,1)??[])this.frame.reveal(...e)}pickCell(t,e){let s=a=>a.touching(t,e,this.group).some(r=>r.write),i=(this.stage.touching(t,e,this.group).length>0&&s(this.stage)?null:this.stages.findLast(s))??this.stage;i!==this.stage&&this.open(i);let l=qt(this.stages.slice(0,this.stages.indexOf(i)+1),t,e,this.group);this.tell(l),this.frame.reveal(t,O(t,e)),this.source.reveal(l.lines[0].occasion?.row??-1)}pickItem(t){let{playback:e}=this.controls;this.item=t,e&&e.laneOf(t)>=0?this.controls.choose(e.warpOf(t)):this.tell(ht(this.stage,t))}open(t){this.stage=t,this.group=t.launch.recordings[0].group,this.launches.selectedIndex=this.stages.indexOf(t),this.source.show(t.launch),this.source.reveal(t.launch.entry,!0),this.controls.show(t),this.picked=this.pointed=null,this.shelve(),this.tell(null)}shelve(){let{scene:t,stage:e}=this,s=e.launch.regions.filter(i=>i>=0&&!(i in e.launch.before)),n=[...t.buffers,...s].flatMap(i=>{let l=t.tensors[i],a=l.isImage?"as an image":"in memory",r=`${l.space==="global"?"":`${l.space} `}${l.shape.join("\xD7")}`,c=l.digits.length<2;return this.views.slice(0,c?1:2).map(p=>new z(l,p,l.name,p==="memory"?a:r,this))});this.plain.clear(),this.frame.show([...n,new z(e.launch.items,"tensor","work-items",e.launch.grid,this)])}tell(t){this.picked=t,this.pointed=null,this.group=t?.group??this.group,this.controls.stop(this.group)}watch(t,e){let{crew:s}=this.stage;if(this.item=t.item??-1,this.controls.watch(t))return;let n=s.groupName(s.groupOf(t.item??0)),l=this.stage.launch.recordings.some(a=>s.groupName(a.group)===n)?`That step is past those recorded. Use clkit.debug(plan, group=${n}).`:`That group is not recorded here. Use trace.view(group=${n}).`;e.replaceWith(M("muted",l))}stepped(){let{playback:t}=this.controls;this.plain.clear(),this.frame.root.classList.toggle("stepping",t!==null),t&&(this.group=t.recording.group,this.stepMarks=t.marks(),this.stepMarks.ring(this.stage.launch.items,this.item),this.source.reveal(t.row));let e=this.below.querySelector(".variables")?.scrollLeft??0;S(this.below,...t?this.aboutStep():[this.aboutPick()]);let s=this.below.querySelector(".variables"),n=this.below.querySelector("th.picked")?.offsetLeft;s?.scrollTo(n===void 0?e:n-s.clientWidth/2,0),this.paint()}aboutPick(){let{picked:t,scene:e}=this,s=t?.lines.map(({text:r,occasion:c})=>{let p=c&&I("Watch it",()=>p&&this.watch(c,p));return v("",r," ",p)}),n=(r,c)=>y("span",{"data-mark":V[r]},c),i=v("key muted",n(5,"read"),n(6,"written"),n(7,"at fault"),t?.pale&&`Paler: ${t.pale}.`),l=[v("muted",fe),...e.epilogue.map(r=>y("pre",{},r)),v("muted",e.model)],a=v("story",...s?[...s,i]:l);return a.role="status",a}aboutStep(){let{playback:t}=this.controls;if(!t)return[];let{recording:e,moment:s}=t,n=e.ending||"Later steps are not recorded here. clkit.debug shows those around its own.",i=e.prints.slice(0,e.printed[s]).join("").trimEnd(),l=[s===t.last&&y("pre",{},n[0].toUpperCase()+n.slice(1)),...Wt(t),s<t.last&&!t.accesses().length&&v("muted","This step touches no array."),i&&y("pre",{},`It has printed:
${i.split(`
`).slice(-5).join(`
`)}`)];return[v("variables",...Ft(t,this.item,a=>this.pickItem(a))),v("requests",...l)]}duringStep(t,e){let s=new E;s.rings.push(...t.rings);for(let n of this.controls.playback?.accesses()??[])n.item===e&&s.ring(n.tensor,n.first),n.item===e&&s.light(n.tensor,n.first,F(n),n.last);return s}values(t){let{playback:e}=this.controls;return e?e.values(t):this.stage.values(t,"after")}paint(){let{pointed:t}=this,e=this.controls.playback?this.stepMarks:this.picked?.marks,s=e??t,n=!!(this.colorBy==="value"?e:s);this.source.light(s?.rows??new Map),this.frame.paint(i=>{let[{fill:l,label:a},{marks:r}]=[this.plainLook(i,n),this.frame.theme],[c,p]=[s?.cells.get(i),this.controls.playback&&t?.cells.get(i)],u=[...e?.rings??[],...t?.rings??[]];return{fill:c?h=>r[Math.max(c[h],p?.[h]??0)]||l(h):l,label:(h,d)=>ge(i,h)?`${i.places[h]}`:a(h,d),isCrossed:h=>c?.[h]===7,rings:u.filter(([h])=>h===i).map(([,h])=>h)}})}plainLook(t,e){let[{theme:s},{stage:n,colorBy:i}]=[this.frame,this];s!==this.plainTheme&&this.plain.clear(),this.plainTheme=s;let l=()=>{let r=t===n.launch.items,c=r||n.writes(t)?n:this.stages.findLast(p=>p.writes(t));return i!=="value"&&c&&!this.controls.playback?Ht(c,t,i,e?s.faded:s.paleHues,s.blank):r?Dt(n,s):Bt(this.values(t),s,e)},a=this.plain.get(t)??[];return a[Number(e)]??=l(),this.plain.set(t,a),a[Number(e)]}};function ge(o,t){return o.places[t]<0||o.places[t]>=Number(o.size)}var be={int8:Int8Array,int16:Int16Array,int32:Int32Array,uint8:Uint8Array,uint16:Uint16Array,uint32:Uint32Array,float32:Float32Array,float64:Float64Array};async function Yt(o){let t=atob(o),e=new Uint8Array(t.length);for(let r=0;r<t.length;r++)e[r]=t.charCodeAt(r);let s=new Blob([e]).stream().pipeThrough(new DecompressionStream("deflate")),n=new Uint8Array(await new Response(s).arrayBuffer()),i=n.indexOf(10)+1;function l([r,c,p,u]){let h=new be[r](n.buffer.slice(i+c,i+p));if(!u)return h;let d=new Float64Array(h);for(let m=1;m<d.length;m++)d[m]+=d[m-1];return d}let a=new TextDecoder().decode(n.subarray(0,i));return JSON.parse(a,(r,c)=>c?.$?l(c.$):c)}var Xt=`/* Every colour is mixed from the page's own, or translucent, to suit any theme. */

:host {
  display: block;
}

@keyframes shown {
  from {
    opacity: 0.99;
  }
}

.frame {
  --height: var(--clkit-height, clamp(440px, 100vh - 150px, 680px));
  --rule: #8884;
  --muted: #59636e;
  --read: #0072b2;
  --write: #e69f00;
  --active: #009e73;
  --fault: #d55e00;
  --warning: #975a00;
  --paper: #fff;
  --code: 12px / 1.45 var(--jp-code-font-family, ui-monospace, Menlo, Consolas, monospace);
  position: relative;
  border: 1px solid var(--rule);
  border-radius: 4px;
  font:
    12.5px / 1.4 system-ui,
    sans-serif;
  color-scheme: light;
  transition: color 1ms;
  animation: shown 1ms;
  text-align: left;
  white-space: normal;

  &.dark {
    --muted: #aab3bd;
    --read: #56b4e9;
    --warning: #f0b849;
    --paper: #141414;
    color-scheme: dark;
  }
}

:host(:fullscreen) .frame {
  --height: 100vh;
  height: 100%;
  background: var(--paper);
}

* {
  box-sizing: border-box;
}

:focus-visible {
  outline: 2px solid var(--read);
  outline-offset: -1px;
}

button,
select,
input[type="number"] {
  border: 1px solid var(--rule);
  border-radius: 3px;
  padding: 1px 6px;
  background: var(--paper);
  color: inherit;
  font: inherit;
}

button:enabled {
  cursor: pointer;
}

button:disabled {
  opacity: 0.4;
}

pre,
code {
  margin: 0;
  font: var(--code);
  white-space: pre-wrap;
}

.muted {
  color: var(--muted);
}

.wasteful,
.notes {
  color: var(--warning);
}

.wasteful {
  font-weight: bold;
}

.bar,
.controls,
.findings,
.notes,
.formula {
  padding: 4px 8px;
  border-bottom: 1px solid var(--rule);
}

.bar,
.controls,
.findings {
  display: flex;
  gap: 4px;
  align-items: center;
  white-space: nowrap;
  overflow-x: auto;
}

.title {
  flex: 1;
  min-width: 12ch;
  line-height: 1.15;
  white-space: normal;
}

.notes {
  max-height: 62px;
  overflow: auto;
}

.panes {
  --room: calc(var(--height) - 205px - var(--notes, 0px) - var(--findings, 0px));
  display: flex;

  .notes ~ & {
    --notes: 30px;
  }

  .findings ~ & {
    --findings: 30px;
  }

  &.wide {
    --room: calc(var(--height) - 110px);
  }
}

/* The arrays */

.shelf {
  display: flex;
  flex: 1;
  flex-wrap: wrap;
  align-content: start;
  gap: 5px 10px;
  min-width: 0;
  max-height: var(--room);
  padding: 5px 0 5px 10px;
  overflow: auto;
}

.sheet {
  width: min-content;
  min-width: 110px;

  & canvas {
    display: block;
    cursor: crosshair;
  }

  &.zoomed canvas {
    cursor: grab;
    touch-action: none;
    box-shadow: 0 0 0 1px var(--rule);
  }
}

.heading {
  display: block;
  width: 0;
  min-width: 100%;
  height: 19px;
  padding: 0;
  border: 0;
  background: none;
  text-align: left;
  overflow: hidden;
  text-overflow: ellipsis;
  white-space: nowrap;
}

.tip {
  position: absolute;
  top: 0;
  left: 0;
  z-index: 2;
  padding: 1px 6px;
  white-space: nowrap;
  border: 1px solid var(--muted);
  border-radius: 4px;
  background: var(--paper);
  pointer-events: none;

  &:empty {
    opacity: 0;
  }
}

/* The source */

.source {
  position: relative;
  flex: none;
  width: 44%;
  min-width: 60px;
  max-width: 85%;
  resize: horizontal;
  max-height: var(--room);
  border-right: 1px solid var(--rule);
  overflow: auto;
}

.file {
  padding: 3px 8px;
}

.line {
  display: grid;
  grid-template-columns: 4ch 1fr;
  column-gap: 1ch;
  padding-right: 6px;
  border-left: 4px solid transparent;
  font: var(--code);
  font-size: 11px;

  &[data-line]:hover {
    background: #8882;
    cursor: pointer;
  }

  &[data-mark][data-line] {
    border-color: var(--mark);
    background: color-mix(in srgb, var(--mark) 18%, transparent);
  }
}

[data-mark="Read"],
.request.read {
  --mark: var(--read);
}

[data-mark="Write"],
.request.write {
  --mark: var(--write);
}

[data-mark="Active"] {
  --mark: var(--active);
}

[data-mark="Fault"] {
  --mark: var(--fault);
}

.number {
  color: var(--muted);
  text-align: right;
  user-select: none;
}

.code {
  text-indent: -2ch;
  overflow-wrap: anywhere;
}

.margin {
  grid-column: 2;
  color: var(--muted);
  font:
    11px / 1.3 system-ui,
    sans-serif;
  text-align: right;
}

.stepping .margin {
  display: none;
}

.comment {
  color: var(--muted);
}

.keyword {
  color: var(--read);
}

.literal {
  color: color-mix(in oklab, var(--active) 70%, currentColor);
}

.directive {
  color: color-mix(in oklab, #8250df 70%, currentColor);
}

.finding {
  padding: 4px 8px 6px 12px;
  border-left: 4px solid var(--fault);
  background: #d55e0014;
  cursor: pointer;

  & i {
    display: block;
  }
}

.finding button,
.findings button {
  border-color: var(--fault);
  font-weight: bold;
}

/* Time, and what is said below */

.controls {
  border-top: 1px solid var(--rule);

  & input[type="range"] {
    flex: 1;
    min-width: 60px;
    accent-color: var(--active);
  }

  & label {
    display: flex;
    align-items: center;
  }
}

.status {
  min-width: 30ch;
  font-variant-numeric: tabular-nums;
  text-align: right;
}

.bottom {
  position: relative;
}

.glance {
  position: absolute;
  inset: 0;
  padding: 5px 8px;
  background: var(--paper);
  overflow: hidden;

  &:empty {
    opacity: 0;
    pointer-events: none;
  }

  .stepping & {
    left: 60%;
  }
}

.below {
  display: flex;
  min-height: 82px;
  max-height: 134px;

  .stepping & {
    height: 134px;
  }

  & > * {
    min-width: 0;
    overflow: auto;
  }
}

.story {
  flex: 1;
  padding: 5px 8px;

  & button {
    padding-block: 0;
  }
}

.key span {
  margin-right: 10px;
  padding-left: 4px;
  border-left: 12px solid var(--mark);
}

table {
  border-collapse: collapse;
  font: var(--code);
  font-size: 11px;
}

th,
td {
  padding: 0 5px;
  text-align: right;
  white-space: nowrap;
}

.variables {
  flex: 3;

  & th[scope="col"] {
    border-bottom: 3px solid var(--active);
    font-weight: normal;
    cursor: pointer;
  }

  & th:first-child,
  .shared {
    position: sticky;
    left: 0;
    background: var(--paper);
    text-align: left;
  }

  & tr .idle {
    border-bottom-color: transparent;
    color: var(--muted);
    font-style: italic;
  }

  & .picked {
    background: #8883;
  }
}

.shared {
  padding: 2px 5px;
  font: var(--code);
  font-size: 11px;

  & span {
    margin-right: 1ch;
    white-space: nowrap;
  }
}

.variables .fresh {
  background: #e69f0040;
  font-weight: bold;
}

.requests {
  flex: 2;
  padding: 3px 8px;
  border-left: 1px solid var(--rule);
}

.sectors,
.banks {
  display: flex;
  margin: 2px 0 5px;
}

.sectors {
  flex-wrap: wrap;
  gap: 3px;

  & > span {
    display: flex;
    border: 1px solid var(--muted);
  }

  & span span {
    width: 3px;
    height: 10px;
  }

  & .on {
    background: var(--mark);
  }
}

.banks {
  gap: 1px;

  & span {
    flex: 0 1 10px;
    height: 26px;
    background: linear-gradient(to top, var(--mark) var(--depth), #8882 0);
  }
}

/* A layout's sum */

.formula {
  font: var(--code);
}

.aside {
  display: flex;
  flex: 0 0 290px;
  flex-direction: column;
  gap: 8px;
  padding: 8px;
  border-left: 1px solid var(--rule);
  overflow-x: auto;
}

.boxes {
  display: flex;
  flex-wrap: wrap;
  gap: 4px 8px;
}

.sum :first-child:is(th, td) {
  text-align: left;
}
`;var $t=class extends HTMLElement{frame;isStarted=!1;async connectedCallback(){if(this.isStarted)return;this.isStarted=!0;let t=await Yt(this.dataset.scene??"");this.frame=new st(this),this.attachShadow({mode:"open"}).append(y("style",{},Xt),this.frame.root),t.kind==="layout"?Ot(this.frame,t):t.kind==="tiles"?Pt(this.frame,t):new ut(this.frame,t).begin()}};customElements.define(CLKIT_TAG,$t);})();
